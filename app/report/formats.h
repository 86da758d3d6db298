#pragma once

// The reports for programs. Users' names stay text in each.

#include <optional>
#include <string>
#include <vector>

#include "harness/result.h"
#include "plan/device_info.h"

namespace convrun {

std::string as_json(const std::vector<LayerResult>& results,
                    const std::optional<std::vector<NetworkResult>>& networks,
                    const std::optional<DeviceInfo>& device);
std::string as_csv(const std::vector<LayerResult>& results);
// A network is a test case only where it has failed by itself.
std::string as_junit(const std::vector<LayerResult>& results,
                     const std::vector<NetworkResult>& networks);

std::string devices_as_json(const std::vector<DeviceInfo>& devices, size_t default_index);

}  // namespace convrun
