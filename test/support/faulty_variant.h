#pragma once

#include <functional>

#include "engine/kernel_choice.h"

namespace convrun::test {

// portable_direct on float32 layers, with a fault put into its plans.
class Faulty : public Variant {
 public:
  explicit Faulty(std::function<void(Launch&)> damage) : damage_(std::move(damage)) {}

  [[nodiscard]] std::string_view name() const override { return "faulty"; }
  [[nodiscard]] Objection cannot_serve(const Layer& layer) const override {
    if (layer.convolution() == nullptr || layer.input().dtype != DType::float32 ||
        layer.channels_first()) {
      return "it needs one program";
    }
    return {};
  }
  [[nodiscard]] std::vector<Tuning> candidates(const Layer& layer,
                                               const DeviceInfo& device) const override {
    return {choose_kernels(layer, device, "portable_direct").front().tuning};
  }
  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    Plan plan = choose_kernels(layer, device, "portable_direct")
                    .front()
                    .variant->plan(layer, device, tuning);
    damage_(plan.launches.back());
    return plan;
  }

 private:
  std::function<void(Launch&)> damage_;
};

}  // namespace convrun::test
