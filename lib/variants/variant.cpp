#include "variants/variant.h"

#include <algorithm>

namespace convrun {

// Each is defined beside this file.
const Variant& nvidia_wgmma_thin_output();
const Variant& nvidia_wgmma_thin_input();
const Variant& nvidia_wgmma();
const Variant& nvidia_mma();
const Variant& cpu_depthwise();
const Variant& cpu_convolution();
const Variant& portable_depthwise_window();
const Variant& portable_tiled();
const Variant& portable_depthwise();
const Variant& portable_direct();
const Variant& portable_elementwise();
const Variant& portable_connector();

const std::vector<const Variant*>& all_variants() {
  static const std::vector<const Variant*> variants{&nvidia_wgmma_thin_output(),
                                                    &nvidia_wgmma_thin_input(),
                                                    &nvidia_wgmma(),
                                                    &nvidia_mma(),
                                                    &cpu_depthwise(),
                                                    &cpu_convolution(),
                                                    &portable_depthwise_window(),
                                                    &portable_depthwise(),
                                                    &portable_tiled(),
                                                    &portable_direct(),
                                                    &portable_elementwise(),
                                                    &portable_connector()};
  return variants;
}

std::string to_string(const Tuning& tuning) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : tuning) settings.push_back(formatted("{}={}", name, value));
  return join(settings, " ");
}

std::vector<Tuning> fastest_first(std::vector<std::pair<double, Tuning>> estimates) {
  std::sort(estimates.begin(), estimates.end());
  std::vector<Tuning> tunings;
  tunings.reserve(estimates.size());
  for (auto& estimate : estimates) tunings.push_back(std::move(estimate.second));
  return tunings;
}

}  // namespace convrun
