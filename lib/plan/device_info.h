#pragma once

#include <cstdint>
#include <string>

#include "core/names.h"

namespace convrun {

enum class DeviceType { gpu, cpu, accelerator, reference };
inline const Names<DeviceType> kDeviceTypeNames{{"gpu", DeviceType::gpu},
                                                {"cpu", DeviceType::cpu},
                                                {"accelerator", DeviceType::accelerator},
                                                {"reference", DeviceType::reference}};

// The integer dot products that a CPU has, and that its driver lets kernels name in assembly.
enum class X86Dots { none, avx2, avx512_vnni };

// What planning may know of a device. It is plain data, so tests can make devices up.
struct DeviceInfo {
  std::string name;
  std::string platform;
  std::string driver;
  DeviceType type = DeviceType::reference;
  bool shares_host_memory = false;
  int64_t compute_units = 1;
  int64_t max_work_group = 64;
  int64_t local_bytes = 16384;
  int64_t global_bytes = 0;
  int64_t max_buffer_bytes = 0;
  int64_t cache_bytes = 0;
  int64_t buffer_alignment = 128;  // of a part of a buffer
  // What a plan's scratch should keep within, where it has the choice. A network lowers it.
  int64_t scratch_allowance = INT64_MAX;
  std::string extensions;   // with spaces between
  int64_t float_lanes = 8;  // of a vector register
  X86Dots x86_dots = X86Dots::none;
  int nvidia_sm = 0;     // 90 for compute capability 9.0; 0 on other drivers
  int mesa_release = 0;  // 22 for Mesa 22.3; 0 on other drivers

  [[nodiscard]] bool is_mesa_before(int release) const {
    return mesa_release > 0 && mesa_release < release;
  }
};

}  // namespace convrun
