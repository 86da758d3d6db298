#include "ops/convolution/advice.h"

#include <cmath>

#include "ops/convolution/weight_layout.h"

namespace convrun {
namespace {

int64_t count_infinities(const Tensor& tensor) {
  int64_t count = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) count += std::isinf(tensor.at(i)) ? 1 : 0;
  return count;
}

bool is_valid(const Request& request, const ConvolutionRequest& conv) {
  try {
    make_convolution(request, conv);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Settings under which weights that do not fit the input would.
std::vector<std::string> layouts_that_fit(const Request& request, const ConvolutionRequest& conv) {
  if (conv.kind == ConvolutionKind::fully_connected) return {};
  const size_t rank = request.spatial_rank;
  const std::string spatial = std::string("dhw").substr(3 - rank);
  std::string keras = spatial + (conv.kind == ConvolutionKind::transposed ? "oi" : "io");
  if (conv.kind == ConvolutionKind::depthwise) keras = "hwcm";
  const auto add_weight_layouts = [&](const Request& tried, const std::string& before,
                                      std::vector<std::string>& settings) {
    ConvolutionRequest other = conv;
    for (const std::string& layout : {default_weight_layout(conv.kind, rank, false),
                                      default_weight_layout(conv.kind, rank, true), keras}) {
      other.weight_layout = layout;
      if (is_valid(tried, other))
        settings.push_back(formatted(R"({}weights.layout "{}")", before, layout));
    }
  };
  Request turned = request;
  turned.channels_first = !request.channels_first;
  const std::string turn =
      formatted(R"("layout": "{}")", turned.channels_first ? "nc" + spatial : "n" + spatial + "c");
  std::vector<std::string> settings;
  if (is_valid(turned, conv)) settings.push_back(turn);
  add_weight_layouts(request, "", settings);
  if (settings.empty()) add_weight_layouts(turned, turn + " and ", settings);
  return settings;
}

}  // namespace

Layer make_or_suggest_layouts(const Request& request, const ConvolutionRequest& conv) {
  try {
    return make_convolution(request, conv);
  } catch (const Error& error) {
    if (error.key() != "weights") throw;
    const std::vector<std::string> settings = layouts_that_fit(request, conv);
    if (settings.empty()) throw;
    throw error.with_remedy(formatted("It would fit with {}.", join(settings, ", or with ")));
  }
}

std::string ambiguity_note(const Request& request, ConvolutionRequest conv) {
  const std::string taken = default_weight_layout(conv.kind, request.spatial_rank, false);
  const Shape shape = canonical_weights(request, conv).shape();
  conv.weight_layout = default_weight_layout(conv.kind, request.spatial_rank, true);
  const bool order_matters =
      shape.back() > 1 && element_count(shape) > shape.front() * shape.back();
  if (taken == conv.weight_layout || !is_valid(request, conv)) return {};
  if (!order_matters && canonical_weights(request, conv).shape() == shape &&
      conv.kind == ConvolutionKind::ordinary) {
    return {};
  }
  return formatted(
      R"(weights {0} fit both {1} and {2}; they were read as {1}. Set weights.layout to "{2}" for )"
      R"(PyTorch's order, or to "{1}" to confirm this one.)",
      to_string(conv.weights.shape()), taken, conv.weight_layout);
}

std::string overflow_warning(const Tensor& given_weights, const Layer& layer) {
  const Tensor& used = layer.convolution()->weights;
  if (given_weights.dtype() == used.dtype() || !is_16bit_float(used.dtype())) return {};
  const int64_t lost = count_infinities(used) - count_infinities(given_weights);
  if (lost == 0) return {};
  return formatted("warning: {}, the input's type, makes {} infinite. Use float32.",
                   name_of(used.dtype()), counted(lost, "weight"));
}

}  // namespace convrun
