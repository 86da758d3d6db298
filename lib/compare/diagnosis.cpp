#include "compare/diagnosis.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/integers.h"

namespace convrun {
namespace {

using Cause = std::optional<std::string>;

// The first and last cells of an axis whose outputs see padding.
struct Margin {
  int64_t before = 0;
  int64_t after = 0;
};

Margin margin_of(const Axis& axis, bool transposed) {
  const int64_t reach = (axis.kernel - 1) * axis.dilation;
  if (transposed) {
    const int64_t last_full = (axis.input - 1) * axis.stride - axis.pad;
    return {std::max<int64_t>(reach - axis.pad, 0),
            std::max<int64_t>(axis.output - 1 - last_full, 0)};
  }
  const int64_t last_full = floor_div(axis.input - 1 + axis.pad - reach, axis.stride);
  return {ceil_div(axis.pad, axis.stride), std::max<int64_t>(axis.output - 1 - last_full, 0)};
}

// Moves one axis, keeping the others in order.
Tensor with_axis_moved(const Tensor& tensor, size_t from, size_t to) {
  std::vector<size_t> order(tensor.shape().size());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + static_cast<ptrdiff_t>(from));
  order.insert(order.begin() + static_cast<ptrdiff_t>(to), from);
  return tensor.transposed(order);
}

class Diagnosis {
 public:
  Diagnosis(const Tensor& actual, const Tensor& expected, Tolerance tolerance, const Origin& origin)
      : actual_(actual),
        expected_(expected),
        tolerance_(tolerance),
        origin_(origin),
        shape_(actual.shape()) {
    if (shape_ != expected.shape()) return;
    differs_.resize(actual.size());
    for (int64_t i = 0; i < actual.size(); ++i) {
      differs_[i] = !tolerance.accepts(actual.at(i), expected.at(i));
      count_ += differs_[i] ? 1 : 0;
    }
  }

  [[nodiscard]] std::vector<std::string> causes() const {
    if (const Cause cause = swapped_layout()) return {*cause};
    if (shape_ != expected_.shape()) {
      if (actual_.size() != expected_.size() || !matches(actual_)) return {};
      return {"the values are equal in order, and only the shapes differ"};
    }
    if (count_ == 0) return {};
    // Each of these accounts for every difference.
    for (const auto test : {&Diagnosis::other_rounding, &Diagnosis::constant_offset}) {
      if (const Cause cause = (this->*test)()) return {*cause};
    }
    std::vector<std::string> causes;
    for (const auto test :
         {&Diagnosis::borders, &Diagnosis::last_channels, &Diagnosis::saturation}) {
      if (const Cause cause = (this->*test)()) causes.push_back(*cause);
    }
    if (causes.empty() && is_off_by_one()) {
      causes.emplace_back(origin_.recompute
                              ? "all are off by one, but no other --rounding matches. Check the "
                                "last digits of the scales"
                              : "all are off by one, as between two rounding conventions");
    }
    return causes;
  }

 private:
  [[nodiscard]] bool matches(const Tensor& other) const {
    for (int64_t i = 0; i < other.size(); ++i) {
      if (!tolerance_.accepts(other.at(i), expected_.at(i))) return false;
    }
    return true;
  }

  template <typename Predicate>
  [[nodiscard]] bool all_differences(const Predicate& holds) const {
    for (int64_t i = 0; i < actual_.size(); ++i) {
      if (differs_[i] && !holds(i)) return false;
    }
    return true;
  }

  // Whether every difference lies in the region, and more surely than by chance.
  template <typename Region>
  [[nodiscard]] bool confined_to(const Region& region) const {
    if (!all_differences(region)) return false;
    int64_t size = 0;
    for (int64_t i = 0; i < actual_.size(); ++i) size += region(i) ? 1 : 0;
    const double share = static_cast<double>(size) / static_cast<double>(actual_.size());
    return std::pow(share, static_cast<double>(count_)) < 1e-3;
  }

  [[nodiscard]] bool is_off_by_one() const {
    return !is_float(actual_.dtype()) && all_differences([&](int64_t i) {
      return std::abs(actual_.at(i) - expected_.at(i)) == 1;
    });
  }

  // Without a layer, channels may be last or first.
  [[nodiscard]] std::vector<size_t> channel_axes() const {
    if (origin_.layer != nullptr) return {origin_.layer->channel_axis};
    if (shape_.size() < 4) return {shape_.size() - 1};
    return {shape_.size() - 1, 1};
  }

  [[nodiscard]] Cause swapped_layout() const {
    const size_t rank = shape_.size();
    if (rank < 3 || actual_.size() != expected_.size() || matches(actual_)) return {};
    for (size_t first = rank == 3 ? 0 : 1; first < 2; ++first) {
      for (const auto& [from, to] : {std::pair{rank - 1, first}, std::pair{first, rank - 1}}) {
        const Tensor moved = with_axis_moved(actual_, from, to);
        // A raw dump takes the other side's shape, whatever order it holds.
        if ((moved.shape() != expected_.shape() && shape_ != expected_.shape()) || !matches(moved))
          continue;
        return formatted(
            "equal after swapping NCHW and NHWC: the expected tensor has its channels {}",
            to == first ? "first" : "last");
      }
    }
    return {};
  }

  [[nodiscard]] Cause other_rounding() const {
    if (!origin_.recompute || is_float(actual_.dtype())) return {};
    // A table after the rescale can widen a step of one.
    const Convolution* conv = origin_.layer->convolution();
    const bool is_cheap_or_tabled = conv == nullptr || !conv->activation.is_clamp();
    if (!is_off_by_one() && !is_cheap_or_tabled) return {};
    std::vector<std::string_view> names;
    for (const Rounding rounding : kRoundings) {
      if (rounding != origin_.layer->rounding &&
          compare(origin_.recompute(rounding), expected_, {}).passed()) {
        names.push_back(kRoundingNames.of(rounding));
      }
    }
    if (names.empty()) return {};
    const std::string first =
        formatted("{}matches exactly with --rounding {}",
                  is_off_by_one() ? "all are off by one: " : "", names.front());
    names.erase(names.begin());
    return names.empty() ? first : formatted("{} (or {})", first, join(names));
  }

  [[nodiscard]] Cause constant_offset() const {
    const bool is_integer = !is_float(actual_.dtype());
    const auto is_saturated = [&](int64_t i) {
      return is_integer && (is_at_limit(actual_, i) || is_at_limit(expected_, i));
    };
    // Saturated elements cannot show the whole offset.
    std::vector<double> offsets;
    for (int64_t i = 0; i < actual_.size(); ++i) {
      if (is_saturated(i)) continue;
      if (!differs_[i] || !std::isfinite(actual_.at(i) - expected_.at(i))) return {};
      offsets.push_back(actual_.at(i) - expected_.at(i));
    }
    if (offsets.size() < 4) return {};
    const auto middle = offsets.begin() + std::ssize(offsets) / 2;
    std::nth_element(offsets.begin(), middle, offsets.end());
    const double offset = *middle;
    const double slack = is_integer ? 0 : std::abs(offset) / 100;
    const bool holds = all_differences([&](int64_t i) {
      const double own = actual_.at(i) - expected_.at(i);
      if (is_saturated(i)) return own / offset > 0 && own / offset <= 1;
      return std::abs(own - offset) <= slack ||
             tolerance_.accepts(actual_.at(i) - offset, expected_.at(i));
    });
    if (!holds) return {};
    return formatted("a constant offset: actual is expected {:+.6g}. Check {}", offset,
                     !is_integer               ? "the bias"
                     : std::abs(offset) == 128 ? "int8 against uint8, and the output's zero point"
                                               : "the output's zero point and the bias");
  }

  static bool is_at_limit(const Tensor& tensor, int64_t i) {
    if (is_float(tensor.dtype())) return false;
    const IntegerRange range = range_of(tensor.dtype());
    return tensor.integer_at(i) == range.low || tensor.integer_at(i) == range.high;
  }

  [[nodiscard]] Cause saturation() const {
    for (const bool actual_is_cut : {true, false}) {
      const Tensor& cut = actual_is_cut ? actual_ : expected_;
      const Tensor& other = actual_is_cut ? expected_ : actual_;
      double low = HUGE_VAL;
      double high = -HUGE_VAL;
      for (int64_t i = 0; i < cut.size(); ++i) {
        low = std::min(low, cut.at(i));
        high = std::max(high, cut.at(i));
      }
      const bool clamped = all_differences([&](int64_t i) {
        return (cut.at(i) == low && other.at(i) < low) || (cut.at(i) == high && other.at(i) > high);
      });
      const std::string_view side = actual_is_cut ? "actual" : "expected";
      if (clamped && count_ >= 2 && low < high) {
        return formatted(
            "saturation: {} stops at its range of {:.6g} to {:.6g}, and the other goes "
            "beyond. Check the activation and the bounds",
            side, low, high);
      }
      const bool wrapped = all_differences([&](int64_t i) {
        return is_at_limit(cut, i) && !is_at_limit(other, i) &&
               std::abs(cut.at(i) - other.at(i)) > 127;
      });
      if (wrapped && confined_to([&](int64_t i) { return is_at_limit(cut, i); })) {
        return formatted(
            "saturation: only where {} is at its type's limit. The other may wrap around", side);
      }
    }
    return {};
  }

  [[nodiscard]] bool confined_to_margins(const std::vector<Margin>& margins) const {
    const Shape strides = strides_of(shape_);
    return confined_to([&](int64_t i) {
      for (size_t axis = 0; axis < shape_.size(); ++axis) {
        const int64_t at = i / strides[axis] % shape_[axis];
        if (at < margins[axis].before || at >= shape_[axis] - margins[axis].after) return true;
      }
      return false;
    });
  }

  // The margins that padding reaches in the layer, or else of `width` cells.
  [[nodiscard]] std::vector<Margin> margins(size_t channel_axis, int64_t width) const {
    const Convolution* conv = origin_.layer != nullptr ? origin_.layer->convolution() : nullptr;
    std::vector<Margin> margins(shape_.size());
    const size_t first = channel_axis == 0 || (shape_.size() == 3 && conv == nullptr) ? 0 : 1;
    size_t spatial = 3;
    for (size_t axis = shape_.size(); axis-- > first && spatial > 0;) {
      if (axis == channel_axis) continue;
      --spatial;
      if (conv != nullptr) {
        margins[axis] = margin_of(conv->axes[spatial], conv->kind == ConvolutionKind::transposed);
      } else if (shape_[axis] > 1) {
        margins[axis] = {width, width};
      }
    }
    // An input without its batch axis has a spatial axis first.
    if (conv != nullptr && first == 1 && spatial > 0 && shape_[0] != conv->batch) {
      margins[0] = margin_of(conv->axes[spatial - 1], conv->kind == ConvolutionKind::transposed);
    }
    return margins;
  }

  [[nodiscard]] Cause borders() const {
    constexpr int64_t kWidest = 4;
    if (shape_.size() < 2 || (origin_.layer == nullptr && shape_.size() < 3)) return {};
    const bool knows_padding = origin_.layer != nullptr && origin_.layer->convolution() != nullptr;
    for (int64_t width = 1; width <= (knows_padding ? 1 : kWidest); ++width) {
      for (const size_t channel_axis : channel_axes()) {
        if (!confined_to_margins(margins(channel_axis, width))) continue;
        // Whole planes at the end of an axis may as well be channels.
        if (origin_.layer == nullptr && last_channels()) return {};
        return formatted(
            "only at the borders. Check the padding{}",
            is_float(actual_.dtype()) ? "" : ", and that it holds the input's zero point");
      }
    }
    return {};
  }

  [[nodiscard]] Cause last_channels() const {
    if (shape_.size() < 2) return {};
    const Shape strides = strides_of(shape_);
    for (const size_t axis : channel_axes()) {
      const int64_t channels = shape_[axis];
      const auto channel_of = [&](int64_t i) { return i / strides[axis] % channels; };
      int64_t first = channels;
      for (int64_t i = 0; i < actual_.size(); ++i) {
        if (differs_[i]) first = std::min(first, channel_of(i));
      }
      const bool reaches_last =
          !all_differences([&](int64_t i) { return channel_of(i) < channels - 1; });
      if (2 * first < channels || !reaches_last ||
          !confined_to([&](int64_t i) { return channel_of(i) >= first; })) {
        continue;
      }
      return formatted(
          "only in the last channels, from {} of {} on axis {}. Check how the tail of "
          "the channels is handled",
          first, channels, axis);
    }
    return {};
  }

  const Tensor& actual_;
  const Tensor& expected_;
  Tolerance tolerance_;
  const Origin& origin_;
  Shape shape_;
  std::vector<bool> differs_;
  int64_t count_ = 0;
};

}  // namespace

std::vector<std::string> diagnose(const Tensor& actual, const Tensor& expected, Tolerance tolerance,
                                  const Origin& origin) {
  return Diagnosis(actual, expected, tolerance, origin).causes();
}

}  // namespace convrun
