#pragma once

#include <functional>

#include "runtime/kernel_choice.h"

namespace convrun::test {

// portable_direct on float32 layers, with a fault put into its plans.
class Faulty : public Variant {
 public:
  explicit Faulty(std::function<void(Launch&)> damage) : damage_(std::move(damage)) {}

  [[nodiscard]] std::string_view name() const override { return "faulty"; }
  [[nodiscard]] std::vector<DType> types() const override { return {DType::float32}; }
  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (layer.convolution() == nullptr || layer.input().dtype != DType::float32 ||
        layer.channels_first()) {
      return "it needs one program";
    }
    return {};
  }
  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    return {choose_kernels(layer, device, "portable_direct").front().offers.front()};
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
