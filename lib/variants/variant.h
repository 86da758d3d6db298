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

// A plan that a variant could make, and the time that it expects all its launches to take.
struct Offer {
  Tuning tuning;
  double microseconds = 0;
};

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
  // Of a layer's first input. A new type is refused until its variants list it.
  [[nodiscard]] virtual std::vector<DType> types() const = 0;

  [[nodiscard]] virtual Objection cannot_run_on(const DeviceInfo& /*device*/) const { return {}; }
  [[nodiscard]] Objection cannot_serve(const Layer& layer) const;

  // The cheapest first. None where the device's limits leave none.
  [[nodiscard]] virtual std::vector<Offer> offers(const Layer& layer,
                                                  const DeviceInfo& device) const = 0;
  // Whether plan() applies this layer's prologue and its epilogue, and whether it follows the views
  // of its tensors. Otherwise variants/adapter.h does that for it. One that takes a prologue takes
  // all.
  [[nodiscard]] virtual bool takes_prologue(const Layer& /*layer*/) const { return false; }
  [[nodiscard]] virtual bool takes_epilogue(const Layer& /*layer*/) const { return false; }
  [[nodiscard]] virtual bool takes_views(const Layer& /*layer*/) const { return false; }
  [[nodiscard]] virtual Plan plan(const Layer& layer, const DeviceInfo& device,
                                  const Tuning& tuning) const = 0;

 private:
  // What rules the layer out, apart from its type.
  [[nodiscard]] virtual Objection misfit(const Layer& layer) const = 0;
};

const std::vector<const Variant*>& all_variants();

// These two serve offers(). The second is for tunings that no model tells apart.
std::vector<Offer> cheapest_first(std::vector<Offer> offers);
std::vector<Offer> offers_alike(const std::vector<Tuning>& tunings, double microseconds);

}  // namespace convrun
