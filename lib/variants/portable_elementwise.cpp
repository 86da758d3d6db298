#include "variants/common/elementwise.h"
#include "variants/variant.h"

namespace convrun {
namespace {

class PortableElementwise : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_elementwise"; }

  [[nodiscard]] Objection cannot_serve(const Layer& layer) const override {
    const Operation& operation = layer.operation;
    if (std::holds_alternative<Activation>(operation) ||
        std::holds_alternative<Requantize>(operation) ||
        std::holds_alternative<Quantize>(operation) ||
        std::holds_alternative<Dequantize>(operation)) {
      return {};
    }
    return "it computes only activation, requantize, quantize and dequantize";
  }

  [[nodiscard]] std::vector<Tuning> candidates(const Layer& /*layer*/,
                                               const DeviceInfo& /*device*/) const override {
    return {{{"repeats", kDefaultRepeats}}, {{"repeats", 1}}, {{"repeats", 4}}, {{"repeats", 8}}};
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    Plan plan;
    add_elementwise(plan, layer, device, kInput, tuning.at("repeats"));
    return plan;
  }
};

}  // namespace

const Variant& portable_elementwise() {
  static const PortableElementwise variant;
  return variant;
}

}  // namespace convrun
