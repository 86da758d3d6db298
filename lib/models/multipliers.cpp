#include "models/multipliers.h"

#include "numerics/average_rule.h"
#include "numerics/binary_rule.h"
#include "numerics/conventions.h"
#include "numerics/softmax_rule.h"

namespace convrun {
namespace {

constexpr int kFormatVersion = 1;

struct Term {
  std::string name;
  FixedPoint scale;
  std::string channel = {};
};

std::vector<Term> convolution_terms(const Layer& layer) {
  std::vector<double> scales = rescale_of(layer).scales;
  if (!layer.convolution()->per_channel_scales) return {{"output", to_fixed_point(scales.front())}};
  std::vector<Term> terms;
  terms.reserve(scales.size());
  for (const double scale : scales) {
    terms.push_back({"output", to_fixed_point(scale), std::to_string(terms.size())});
  }
  return terms;
}

std::vector<Term> terms_of(const Layer& layer) {
  if (!is_quantized(layer.input().dtype) || !is_quantized(layer.output.dtype)) return {};
  if (layer.convolution() != nullptr) return convolution_terms(layer);
  const MapStep* step = layer.only_step();
  if (step != nullptr && step->as<Binary>() != nullptr) {
    const BinaryRule rule(*step);
    std::vector<Term> terms;
    for (const FixedPoint& scale : rule.multipliers()) {
      terms.push_back({formatted("input{}", terms.size()), scale});
    }
    if (!terms.empty()) terms.back().name = "output";
    return terms;
  }
  const Reduce* reduce = layer.reduce();
  if (reduce != nullptr && reduce->as<Mean>() != nullptr) {
    const auto scale = AverageRule(layer).multiplier(reduce->groups.members());
    if (scale) return {{"output", *scale}};
  }
  if (reduce != nullptr && reduce->as<Softmax>() != nullptr && is_8bit(layer.output.dtype) &&
      SoftmaxRule(layer).is_fixed_point()) {
    return {{"input0", SoftmaxRule(layer).multiplier()}};
  }
  if (step != nullptr && step->as<Quantize>() != nullptr && !ties_to_even(layer.rounding) &&
      layer.rounding != Rounding::acl) {
    const double ratio = double{layer.input().quantization.scale} / layer.output.quantization.scale;
    return {{"output", to_fixed_point(ratio)}};
  }
  return {};
}

}  // namespace

std::string multiplier_rows(const std::string& name, const Layer& layer) {
  std::string rows;
  for (const auto& [term, scale, channel] : terms_of(layer)) {
    rows += formatted("{},{},{},{},{},{},{},{}\n", kFormatVersion, name,
                      kRoundingNames.of(layer.rounding), term, channel, scale.multiplier,
                      -scale.exponent, std::ldexp(scale.multiplier, scale.exponent - 31));
  }
  return rows;
}

}  // namespace convrun
