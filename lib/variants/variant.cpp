#include "variants/variant.h"

#include <algorithm>
#include <tuple>

namespace convrun {

// Each is defined beside this file.
// NOLINTBEGIN(readability-redundant-declaration): a unit may have their definitions first
const Variant& nvidia_wgmma_thin_output();
const Variant& nvidia_wgmma_thin_input();
const Variant& nvidia_wgmma();
const Variant& nvidia_mma();
const Variant& nvidia_chain();
const Variant& nvidia_mma_few_pixels();
const Variant& nvidia_expand_depthwise();
const Variant& cpu_depthwise();
const Variant& cpu_convolution();
const Variant& portable_depthwise_window();
const Variant& portable_depthwise_lines();
const Variant& portable_tiled();
const Variant& portable_depthwise();
const Variant& portable_direct();
const Variant& portable_elementwise();
const Variant& portable_connector();
// NOLINTEND(readability-redundant-declaration)

const std::vector<const Variant*>& all_variants() {
  static const std::vector<const Variant*> variants{&nvidia_wgmma_thin_output(),
                                                    &nvidia_wgmma_thin_input(),
                                                    &nvidia_wgmma(),
                                                    &nvidia_mma(),
                                                    &nvidia_chain(),
                                                    &nvidia_mma_few_pixels(),
                                                    &nvidia_expand_depthwise(),
                                                    &cpu_depthwise(),
                                                    &cpu_convolution(),
                                                    &portable_depthwise_window(),
                                                    &portable_depthwise_lines(),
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

Objection Variant::cannot_serve(const Layer& layer) const {
  if (Objection objection = misfit(layer)) return objection;
  std::vector<std::string_view> names;
  for (const DType dtype : types()) {
    if (dtype == layer.input().dtype) return {};
    names.push_back(name_of(dtype));
  }
  return formatted("it takes {} inputs", join(names, " or "));
}

std::vector<Offer> cheapest_first(std::vector<Offer> offers) {
  std::sort(offers.begin(), offers.end(), [](const Offer& a, const Offer& b) {
    return std::tie(a.microseconds, a.tuning) < std::tie(b.microseconds, b.tuning);
  });
  return offers;
}

std::vector<Offer> offers_alike(const std::vector<Tuning>& tunings, double microseconds) {
  std::vector<Offer> offers;
  offers.reserve(tunings.size());
  for (const Tuning& tuning : tunings) offers.push_back({tuning, microseconds});
  return offers;
}

}  // namespace convrun
