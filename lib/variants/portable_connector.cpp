// The layers between convolutions. variants/primitives/ has their plans.

#include "variants/common/cost.h"
#include "variants/common/map_launch.h"
#include "variants/int16_layers.h"
#include "variants/primitives/primitives.h"
#include "variants/variant.h"

namespace convrun {
namespace {

// Of a layer that is neither a convolution nor a map.
template <typename Action>
auto with_primitive(const Layer& layer, const Action& action) {
  if (layer.copy() != nullptr) return action(*layer.copy());
  if (layer.window() != nullptr) return action(*layer.window());
  if (layer.reduce() != nullptr) return action(*layer.reduce());
  if (layer.product() != nullptr) return action(*layer.product());
  if (layer.lookup() != nullptr) return action(*layer.lookup());
  return action(*layer.sample());
}

class PortableConnector : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_connector"; }
  [[nodiscard]] std::vector<DType> types() const override { return dtypes_that(is_on_devices); }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    const bool is_unary = layer.map() != nullptr && !has_arithmetic(*layer.map());
    if (layer.convolution() == nullptr && !is_unary) return {};
    return "it computes only the layers between convolutions, such as add, pooling and reshape";
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    return {{Tuning(), moving_us(byte_count(layer), device)}};
  }

  [[nodiscard]] bool takes_views(const Layer& layer) const override {
    if (needs_int16_kernel(layer)) return false;
    return layer.map() != nullptr || with_primitive(layer, [&](const auto& primitive) {
             return primitives::follows_views(primitive, layer);
           });
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& /*tuning*/) const override {
    if (needs_int16_kernel(layer)) return plan_int16(layer, device);
    if (layer.map() == nullptr) {
      return with_primitive(layer, [&](const auto& primitive) {
        return primitives::plan_of(primitive, layer, device);
      });
    }
    Plan plan;
    add_map(plan, layer, own_buffers(layer), device);
    return plan;
  }
};

}  // namespace

const Variant& portable_connector() {
  static const PortableConnector variant;
  return variant;
}

}  // namespace convrun
