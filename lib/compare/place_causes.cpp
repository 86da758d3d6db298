#include "compare/place_causes.h"

#include <algorithm>
#include <numeric>

#include "core/integers.h"

namespace convrun {
namespace {

// The first and last cells of an axis.
struct Margin {
  int64_t before = 0;
  int64_t after = 0;
};

// Moves one axis, keeping the others in order.
Tensor with_axis_moved(const Tensor& tensor, size_t from, size_t to) {
  std::vector<size_t> order(tensor.shape().size());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + static_cast<ptrdiff_t>(from));
  order.insert(order.begin() + static_cast<ptrdiff_t>(to), from);
  return tensor.transposed(order);
}

// The outputs that see padding.
Margin padded_margin(const Axis& axis, bool transposed) {
  const int64_t reach = (axis.kernel - 1) * axis.dilation;
  const int64_t last_full = transposed ? (axis.input - 1) * axis.stride - axis.pad
                                       : floor_div(axis.input - 1 + axis.pad - reach, axis.stride);
  return {transposed ? reach - axis.pad : ceil_div(axis.pad, axis.stride),
          axis.output - 1 - last_full};
}

// The innermost first. A tensor of three axes may lack its batch.
std::vector<size_t> spatial_axes(const Shape& shape, size_t channel_axis) {
  const size_t first = channel_axis == 0 || shape.size() <= 3 ? 0 : 1;
  std::vector<size_t> axes;
  for (size_t axis = shape.size(); axis-- > first && axes.size() < 3;) {
    if (axis != channel_axis) axes.push_back(axis);
  }
  return axes;
}

bool confined_to_margins(const Mismatch& mismatch, size_t channel_axis,
                         const std::vector<Margin>& margins) {
  const Shape& shape = mismatch.shape();
  const auto in_margin = [&](int64_t i) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t at = mismatch.coordinate(i, axis);
      if (at < margins[axis].before || at >= shape[axis] - margins[axis].after) return true;
    }
    return false;
  };
  if (!mismatch.confined_to(in_margin)) return false;
  // The channels of one bad pixel are one piece of evidence, not many.
  const int64_t bad = mismatch.count_pixels(channel_axis);
  const int64_t region = mismatch.count_elements(in_margin) / shape[channel_axis];
  return bad == region ||
         Mismatch::is_beyond_chance(bad, region, mismatch.size() / shape[channel_axis]);
}

// Each has a margin for every axis of the tensor.
std::vector<std::vector<Margin>> plausible_margins(const Shape& shape, size_t channel_axis,
                                                   const Convolution* conv) {
  constexpr int64_t kWidest = 4;
  const std::vector<size_t> axes = spatial_axes(shape, channel_axis);
  std::vector<std::vector<Margin>> all;
  if (conv != nullptr) {
    all.emplace_back(shape.size());
    for (size_t i = 0; i < axes.size(); ++i) {
      all.back()[axes[i]] =
          padded_margin(conv->axes[2 - i], conv->kind == ConvolutionKind::transposed);
    }
  }
  if (shape.size() < 3) return all;
  for (int64_t width = 1; width <= kWidest; ++width) {
    // "same" often pads one end only.
    for (const Margin margin : {Margin{width, width}, Margin{0, width}, Margin{width, 0}}) {
      all.emplace_back(shape.size());
      for (const size_t axis : axes) {
        if (shape[axis] > 2 * width) all.back()[axis] = margin;
      }
    }
  }
  return all;
}

}  // namespace

Cause swapped_layout(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  const size_t rank = actual.shape().size();
  if (rank < 3 || actual.size() != expected.size()) return {};
  // A raw dump takes the other side's shape, whatever order it holds.
  const bool may_be_raw = actual.shape() == expected.shape();
  const auto found = [](bool expected_is_first) {
    return formatted("equal after swapping NCHW and NHWC: the expected tensor has its channels {}",
                     expected_is_first ? "first" : "last");
  };
  for (const size_t first : {1, 0}) {
    for (const auto& [from, to] : {std::pair{rank - 1, first}, std::pair{first, rank - 1}}) {
      const Tensor moved = with_axis_moved(actual, from, to);
      if ((may_be_raw || moved.shape() == expected.shape()) &&
          equal_in_order(moved, expected, tolerance)) {
        return found(to == first);
      }
      if (may_be_raw && equal_in_order(actual, with_axis_moved(expected, from, to), tolerance)) {
        return found(to != first);
      }
    }
  }
  return {};
}

Cause borders(const Mismatch& mismatch, size_t channel_axis, const Convolution* conv) {
  for (const auto& margins : plausible_margins(mismatch.shape(), channel_axis, conv)) {
    if (!confined_to_margins(mismatch, channel_axis, margins)) continue;
    return formatted(
        "only at the borders. Check the padding{}",
        is_float(mismatch.actual().dtype()) ? "" : ", and that it holds the input's zero point");
  }
  return {};
}

Cause last_channels(const Mismatch& mismatch, size_t channel_axis) {
  const int64_t channels = mismatch.shape()[channel_axis];
  const auto channel_of = [&](int64_t i) { return mismatch.coordinate(i, channel_axis); };
  int64_t first = channels;
  int64_t last = 0;
  for (int64_t i = 0; i < mismatch.size(); ++i) {
    if (!mismatch.differs(i)) continue;
    first = std::min(first, channel_of(i));
    last = std::max(last, channel_of(i));
  }
  if (2 * first < channels || last < channels - 1 ||
      !mismatch.confined_to([&](int64_t i) { return channel_of(i) >= first; })) {
    return {};
  }
  return formatted(
      "only in the last channels, from {} of {} on axis {}. Check how the tail of the channels is "
      "handled",
      first, channels, channel_axis);
}

}  // namespace convrun
