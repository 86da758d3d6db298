#include "variants/common/cost.h"
#include "variants/common/map_launch.h"
#include "variants/variant.h"

namespace convrun {
namespace {

class PortableElementwise : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_elementwise"; }
  [[nodiscard]] std::vector<DType> types() const override { return dtypes_that(is_on_devices); }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (layer.map() == nullptr) return "it computes only layers that map each element by itself";
    if (layer.only_step() != nullptr && has_arithmetic(*layer.map()))
      return "plain arithmetic is portable_connector's";
    return {};
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    return offers_alike(
        {{{"repeats", kDefaultRepeats}}, {{"repeats", 1}}, {{"repeats", 4}}, {{"repeats", 8}}},
        moving_us(byte_count(layer), device));
  }

  [[nodiscard]] bool takes_views(const Layer& /*layer*/) const override { return true; }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    Plan plan;
    add_map(plan, layer, own_buffers(layer), device, tuning.at("repeats"));
    return plan;
  }
};

}  // namespace

const Variant& portable_elementwise() {
  static const PortableElementwise variant;
  return variant;
}

}  // namespace convrun
