#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ops/layer.h"
#include "plan/device_info.h"
#include "plan/plan.h"

namespace convrun {

// Values for a variant's tunable parameters. A convolution's "pixels" and "channels" are the size
// of its tile, whose edges the tests try.
using Tuning = std::map<std::string, int64_t>;

// "pixels=128 splits=1"
std::string to_string(const Tuning& tuning);

// Why not, or nothing.
using Objection = std::optional<std::string>;

// One way to compute layers. Variants have no state, and never touch a device.
class Variant {
 public:
  virtual ~Variant() = default;

  // Stable: users name it in --kernel, and tuning files store it.
  [[nodiscard]] virtual std::string_view name() const = 0;
  // Whether it is plain OpenCL C.
  [[nodiscard]] virtual bool is_portable() const { return true; }

  [[nodiscard]] virtual Objection cannot_run_on(const DeviceInfo& /*device*/) const { return {}; }
  [[nodiscard]] virtual Objection cannot_serve(const Layer& layer) const = 0;
  // Why a later variant of the list is likely faster on a layer that this one can serve.
  [[nodiscard]] virtual Objection drawback(const Layer& /*layer*/,
                                           const DeviceInfo& /*device*/) const {
    return {};
  }

  // The most promising first. None where the device's limits leave none.
  [[nodiscard]] virtual std::vector<Tuning> candidates(const Layer& layer,
                                                       const DeviceInfo& device) const = 0;
  [[nodiscard]] virtual Plan plan(const Layer& layer, const DeviceInfo& device,
                                  const Tuning& tuning) const = 0;
};

// In order of preference.
const std::vector<const Variant*>& all_variants();

// For candidates(): each with its estimated time, in any one unit.
std::vector<Tuning> fastest_first(std::vector<std::pair<double, Tuning>> estimates);

}  // namespace convrun
