#pragma once

#include <string>
#include <vector>

#include "plan/device_info.h"

namespace convrun {

// `request` is an index, "gpu", "cpu", part of a name, or empty for the best GPU or else any
// device. A device that is absent is a device Error.
size_t find_device(const std::vector<DeviceInfo>& devices, const std::string& request);

}  // namespace convrun
