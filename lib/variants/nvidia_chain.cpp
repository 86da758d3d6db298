// Small layers of 16-bit floats as the links of a chain. variants/chain/ has the plans, and
// runtime/linking.h decides which of a network's steps take them.

#include "variants/chain/estimate.h"
#include "variants/chain/plans.h"
#include "variants/common/cost.h"
#include "variants/common/tensor_cores.h"

namespace convrun {
namespace {

class NvidiaChain : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return chain::kVariantName; }
  [[nodiscard]] bool is_portable() const override { return false; }
  [[nodiscard]] std::vector<DType> types() const override { return dtypes_that(is_16bit_float); }
  [[nodiscard]] Objection cannot_run_on(const DeviceInfo& device) const override {
    return needs_ampere(device);
  }
  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (chain::task_of(layer)) return {};
    return "it computes convolutions, pools, means and maps of 16-bit floats, in up to two "
           "dimensions and with channels last";
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    constexpr size_t kMostOffers = 8;
    const chain::Task task = chain::task_of(layer).value();
    std::vector<Offer> offers;
    for (const chain::Tiling& tiling : chain::tilings_of(task, device)) {
      offers.push_back(
          {tiling.tuning(), launches_us(1, device) + chain::link_us(task, tiling, device)});
    }
    offers = cheapest_first(std::move(offers));
    offers.resize(std::min(offers.size(), kMostOffers));
    return offers;
  }

  [[nodiscard]] bool takes_prologue(const Layer& layer) const override { return !misfit(layer); }
  [[nodiscard]] bool takes_epilogue(const Layer& layer) const override { return !misfit(layer); }
  [[nodiscard]] bool takes_views(const Layer& layer) const override { return !misfit(layer); }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    return std::move(chain::link_plans({{&layer, tuning}}, device).front());
  }
};

}  // namespace

const Variant& nvidia_chain() {
  static const NvidiaChain variant;
  return variant;
}

}  // namespace convrun
