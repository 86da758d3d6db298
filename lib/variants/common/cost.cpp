#include "variants/common/cost.h"

namespace convrun {
namespace {

struct Rates {
  double cycles_per_us;
  double unit_bytes_per_cycle;  // one compute unit's share of the memory's bandwidth
  double launch_us;             // on the device, between dependent launches
  double cycles_per_gpu_cycle;
};

const Rates& rates_of(const DeviceInfo& device) {
  static constexpr Rates kGpu{1755, 13, 2.5, 1};  // an H100's
  static constexpr Rates kCpu{3000, 4, 10, 128};
  return device.type == DeviceType::cpu ? kCpu : kGpu;
}

}  // namespace

double cycles_us(double cycles, const DeviceInfo& device) {
  return cycles / rates_of(device).cycles_per_us;
}

double gpu_cycles_us(double cycles, const DeviceInfo& device) {
  return cycles_us(cycles * rates_of(device).cycles_per_gpu_cycle, device);
}

double traffic_us(double bytes, const DeviceInfo& device) {
  const auto units = static_cast<double>(device.compute_units);
  return cycles_us(bytes / units / rates_of(device).unit_bytes_per_cycle, device);
}

double launches_us(int64_t launches, const DeviceInfo& device) {
  return static_cast<double>(launches) * rates_of(device).launch_us;
}

double moving_us(double bytes, const DeviceInfo& device) {
  return launches_us(1, device) + traffic_us(bytes, device);
}

}  // namespace convrun
