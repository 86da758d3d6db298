#pragma once

// The reports for programs. Users' names stay text in each.

#include <optional>
#include <string>
#include <vector>

#include "harness/result.h"
#include "plan/device_info.h"

namespace convrun {

std::string as_json(const std::vector<LayerResult>& results,
                    const std::optional<DeviceInfo>& device);
std::string as_csv(const std::vector<LayerResult>& results);
std::string as_junit(const std::vector<LayerResult>& results);

std::string devices_as_json(const std::vector<DeviceInfo>& devices, size_t default_index);

}  // namespace convrun
