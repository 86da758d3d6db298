#include "compare/diagnosis.h"

#include <cmath>

#include "compare/place_causes.h"
#include "compare/value_causes.h"

namespace convrun {
namespace {

// The likeliest first. A file does not say whether its channels are last or first.
std::vector<size_t> channel_axes(const Shape& shape, const Provenance& provenance) {
  if (shape.size() < 2) return {};
  if (provenance.layer != nullptr) return {provenance.layer->channel_axis};
  const size_t last = shape.size() - 1;
  if (shape.size() < 4) return {last};
  return likely_channel_axis(shape) == last ? std::vector<size_t>{last, 1}
                                            : std::vector<size_t>{1, last};
}

// Causes that may hold together.
std::vector<std::string> partial_causes(const Mismatch& mismatch, const Provenance& provenance) {
  const Convolution* conv = provenance.layer != nullptr ? provenance.layer->convolution() : nullptr;
  std::vector<std::string> causes;
  const auto add = [&causes](const Cause& cause) {
    if (cause) causes.push_back(*cause);
  };
  for (const size_t axis : channel_axes(mismatch.shape(), provenance)) {
    add(borders(mismatch, axis, conv));
    add(last_channels(mismatch, axis));
    // Read along another axis, the channels of a few bad pixels would look like whole rows.
    if (!causes.empty() || mismatch.count_pixels(axis) < 4) break;
  }
  add(clamping(mismatch));
  return causes;
}

// Causes that a fault in one place can mimic, so they come last.
Cause remaining_cause(const Mismatch& mismatch, const Provenance& provenance) {
  if (Cause cause = overflow(mismatch)) return cause;
  if (is_off_by_one(mismatch)) {
    if (!provenance.recompute) return "all are off by one, as from rounding in another way";
    return "all are off by one, but no other --rounding of this one layer matches. Check the last "
           "digits of the scales, and the layers before it";
  }
  for (const size_t axis : channel_axes(mismatch.shape(), provenance)) {
    if (Cause cause = offset_by_channel(mismatch, axis)) return cause;
  }
  return {};
}

// Its changes to a model reach a layer from those before it, so no other rounding shows them.
Cause onnx_defaults(const Provenance& provenance) {
  const Layer* layer = provenance.layer;
  if (!provenance.recompute || !is_onnx(layer->rounding) || layer->input().dtype != DType::int8)
    return {};
  return "if ONNX Runtime made the golden with its default options on x86-64, it moved int8 "
         "activations to uint8, and may have run layers in floats or saturated their sums. Make it "
         "with session.qdqisint8allowed=1, and run with --rounding onnx";
}

}  // namespace

size_t likely_channel_axis(const Shape& shape) {
  const size_t rank = shape.size();
  if (rank < 4) return rank == 0 ? 0 : rank - 1;
  // Height and width tend to be alike, and the channels unlike either.
  const auto unlikeness = [&](size_t first) {
    return std::abs(
        std::log(static_cast<double>(shape[first]) / static_cast<double>(shape[first + 1])));
  };
  // Channels are last unless the shape clearly says otherwise.
  const bool channels_first = shape.back() > 4 && 2 * unlikeness(rank - 2) < unlikeness(rank - 3);
  return channels_first ? 1 : rank - 1;
}

std::vector<std::string> diagnose(const Tensor& actual, const Tensor& expected, Tolerance tolerance,
                                  const Provenance& provenance) {
  const bool shapes_match = actual.shape() == expected.shape();
  if (equal_in_order(actual, expected, tolerance)) {
    if (shapes_match) return {};
    return {"the values are equal in order, and only the shapes differ"};
  }
  if (const Cause cause = swapped_layout(actual, expected, tolerance)) return {*cause};
  if (!shapes_match) return {};

  const Mismatch mismatch(actual, expected, tolerance);
  if (provenance.recompute) {
    if (const Cause cause = other_rounding(mismatch, *provenance.layer, provenance.recompute))
      return {*cause};
  }
  if (const Cause cause = constant_offset(mismatch)) return {*cause};
  if (auto causes = partial_causes(mismatch, provenance); !causes.empty()) return causes;
  std::vector<std::string> causes;
  for (const Cause& cause : {remaining_cause(mismatch, provenance), onnx_defaults(provenance)}) {
    if (cause) causes.push_back(*cause);
  }
  return causes;
}

}  // namespace convrun
