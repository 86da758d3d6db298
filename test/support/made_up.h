#pragma once

#include "plan/device_info.h"

namespace convrun::test {

// A large device to plan for.
inline DeviceInfo made_up_device(DeviceType type, int nvidia_sm = 0) {
  DeviceInfo device;
  device.name = "Made up";
  device.type = type;
  device.compute_units = type == DeviceType::cpu ? 8 : 132;
  device.nvidia_sm = nvidia_sm;
  device.max_work_group = 1024;
  device.local_bytes = 49152;
  device.global_bytes = device.max_buffer_bytes = int64_t{8} << 30;
  return device;
}

// As small as phones' GPUs come.
inline DeviceInfo small_device(DeviceType type) {
  DeviceInfo device = made_up_device(type);
  device.compute_units = 2;
  device.max_work_group = 64;
  device.local_bytes = 16384;
  return device;
}

}  // namespace convrun::test
