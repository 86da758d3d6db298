#include "runtime/device_choice.h"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "opencl/drivers.h"

namespace convrun {
namespace {

// These imitate a GPU on the CPU, and may call themselves one.
bool is_rasteriser(const DeviceInfo& device) {
  constexpr std::array kNames{"llvmpipe", "softpipe", "swiftshader", "microsoft basic render"};
  return std::ranges::any_of(kNames, [&](const char* name) {
    return lowercase(device.name).find(name) != std::string::npos;
  });
}

template <typename Predicate>
std::optional<size_t> best_of(const std::vector<DeviceInfo>& devices, const Predicate& fits) {
  const auto rank = [](const DeviceInfo& device) {
    return std::tuple(!is_rasteriser(device), device.type == DeviceType::gpu,
                      !device.shares_host_memory, device.compute_units);
  };
  std::optional<size_t> best;
  for (size_t i = 0; i < devices.size(); ++i) {
    if (fits(i) && (!best || rank(devices[i]) > rank(devices[*best]))) best = i;
  }
  return best;
}

}  // namespace

size_t find_device(const std::vector<DeviceInfo>& devices, const std::string& request) {
  const std::string wanted = lowercase(request);
  // Longer numbers are parts of names, such as 4090.
  const bool is_index = !wanted.empty() && wanted.size() <= 2 &&
                        wanted.find_first_not_of("0123456789") == std::string::npos;
  const auto found = best_of(devices, [&](size_t index) {
    const DeviceInfo& device = devices[index];
    if (is_index) return index == std::stoul(wanted);
    if (wanted == "gpu" || wanted == "cpu") return kDeviceTypeNames.of(device.type) == wanted;
    const bool is_pocl = wanted == "pocl" && device.platform == "Portable Computing Language";
    return is_pocl ||
           lowercase(device.name + '\n' + device.platform).find(wanted) != std::string::npos;
  });
  if (found) return *found;
  std::vector<std::string> present;
  present.reserve(devices.size());
  for (const DeviceInfo& device : devices)
    present.push_back(formatted("{} ({})", present.size(), device.name));
  std::vector<std::string> reasons = drivers_that_fail();
  reasons.insert(reasons.begin(), "there is no such device");
  throw Error(join(reasons, "; "), formatted("Use {}, or reference.", join(present)), Fault::device)
      .at("--device", request);
}

}  // namespace convrun
