#include "compare/diagnosis.h"

#include "compare/heat_map.h"
#include "compare/place_causes.h"
#include "compare/value_causes.h"

namespace convrun {
namespace {

// The likeliest first. A file does not say whether its channels are last or first.
std::vector<size_t> channel_axes(const Shape& shape, const Origin& origin) {
  if (shape.size() < 2) return {};
  if (origin.layer != nullptr) return {origin.layer->channel_axis};
  const size_t last = shape.size() - 1;
  if (shape.size() < 4) return {last};
  return likely_channel_axis(shape) == last ? std::vector<size_t>{last, 1}
                                            : std::vector<size_t>{1, last};
}

// Causes that may hold together.
std::vector<std::string> partial_causes(const Mismatch& mismatch, const Origin& origin) {
  const Convolution* conv = origin.layer != nullptr ? origin.layer->convolution() : nullptr;
  std::vector<std::string> causes;
  const auto add = [&causes](const Cause& cause) {
    if (cause) causes.push_back(*cause);
  };
  for (const size_t axis : channel_axes(mismatch.shape(), origin)) {
    add(borders(mismatch, axis, conv));
    add(last_channels(mismatch, axis));
    // Read along another axis, the channels of a few bad pixels would look like whole rows.
    if (!causes.empty() || mismatch.count_pixels(axis) < 4) break;
  }
  add(clamping(mismatch));
  return causes;
}

// Causes that a fault in one place can mimic, so they come last.
Cause remaining_cause(const Mismatch& mismatch, const Origin& origin) {
  if (Cause cause = overflow(mismatch)) return cause;
  if (is_off_by_one(mismatch)) {
    if (!origin.recompute) return "all are off by one, as from rounding in another way";
    return "all are off by one, but no other --rounding of this one layer matches. Check the last "
           "digits of the scales, and the layers before it";
  }
  for (const size_t axis : channel_axes(mismatch.shape(), origin)) {
    if (Cause cause = offset_by_channel(mismatch, axis)) return cause;
  }
  return {};
}

}  // namespace

std::vector<std::string> diagnose(const Tensor& actual, const Tensor& expected, Tolerance tolerance,
                                  const Origin& origin) {
  const bool shapes_match = actual.shape() == expected.shape();
  if (equal_in_order(actual, expected, tolerance)) {
    if (shapes_match) return {};
    return {"the values are equal in order, and only the shapes differ"};
  }
  if (const Cause cause = swapped_layout(actual, expected, tolerance)) return {*cause};
  if (!shapes_match) return {};

  const Mismatch mismatch(actual, expected, tolerance);
  if (origin.recompute) {
    if (const Cause cause = other_rounding(mismatch, *origin.layer, origin.recompute))
      return {*cause};
  }
  if (const Cause cause = constant_offset(mismatch)) return {*cause};
  if (auto causes = partial_causes(mismatch, origin); !causes.empty()) return causes;
  if (const Cause cause = remaining_cause(mismatch, origin)) return {*cause};
  return {};
}

}  // namespace convrun
