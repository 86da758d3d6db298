#include "variants/common/cost.h"
#include "variants/common/elementwise.h"
#include "variants/variant.h"

namespace convrun {
namespace {

class PortableElementwise : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_elementwise"; }
  [[nodiscard]] std::vector<DType> types() const override {
    return {DType::float32, DType::float16, DType::uint8, DType::int8, DType::int16, DType::int32};
  }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (layer.only_step() != nullptr && layer.only_step()->as<Binary>() == nullptr) return {};
    return "it computes only activation, requantize, quantize and dequantize";
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    return offers_alike(
        {{{"repeats", kDefaultRepeats}}, {{"repeats", 1}}, {{"repeats", 4}}, {{"repeats", 8}}},
        moving_us(byte_count(layer), device));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    Plan plan;
    add_elementwise(plan, *layer.only_step(), device, kInput, tuning.at("repeats"));
    return plan;
  }
};

}  // namespace

const Variant& portable_elementwise() {
  static const PortableElementwise variant;
  return variant;
}

}  // namespace convrun
