#include "compare/value_causes.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace convrun {
namespace {

// One tensor as the one that is cut off, and the other.
struct Side {
  std::string_view name;
  const Tensor& cut;
  const Tensor& other;
};

std::array<Side, 2> sides_of(const Mismatch& mismatch) {
  return {Side{"actual", mismatch.actual(), mismatch.expected()},
          Side{"expected", mismatch.expected(), mismatch.actual()}};
}

bool is_at_limit(const Tensor& tensor, int64_t i) {
  if (is_float(tensor.dtype())) return false;
  const IntegerRange range = range_of(tensor.dtype());
  return tensor.integer_at(i) == range.low || tensor.integer_at(i) == range.high;
}

// Such an element cannot show the whole of an offset.
bool is_saturated(const Mismatch& mismatch, int64_t i) {
  return is_at_limit(mismatch.actual(), i) || is_at_limit(mismatch.expected(), i);
}

bool fits_offset(const Mismatch& mismatch, int64_t i, double offset) {
  const double own = mismatch.error(i);
  if (is_saturated(mismatch, i))
    return own >= std::min(offset, 0.0) && own <= std::max(offset, 0.0);
  // Adding an offset to a float rounds it.
  const double slack = is_float(mismatch.actual().dtype()) ? std::abs(offset) / 100 : 0;
  return std::abs(own - offset) <= slack ||
         mismatch.tolerance().accepts(mismatch.actual().at(i) - offset, mismatch.expected().at(i));
}

// For each group of elements, the offset that explains all of them. Nothing if there is none, or
// if too few elements differ to tell.
template <typename GroupOf>
std::optional<std::vector<double>> offsets_of(const Mismatch& mismatch, int64_t groups,
                                              const GroupOf& group_of) {
  constexpr int64_t kFewest = 4;
  std::vector<double> offsets(groups);
  std::vector<int64_t> members(groups);
  int64_t differing = 0;
  for (int64_t i = 0; i < mismatch.size(); ++i) {
    if (is_saturated(mismatch, i) || !std::isfinite(mismatch.error(i))) continue;
    offsets[group_of(i)] += mismatch.error(i);
    ++members[group_of(i)];
    differing += mismatch.differs(i) ? 1 : 0;
  }
  // A small mean would excuse noise that barely passes the tolerance.
  if (differing < kFewest * groups ||
      2 * mismatch.count() <
          mismatch.count_elements([&](int64_t i) { return !is_saturated(mismatch, i); })) {
    return {};
  }
  for (int64_t group = 0; group < groups; ++group) {
    offsets[group] /= static_cast<double>(std::max<int64_t>(members[group], 1));
  }
  for (int64_t i = 0; i < mismatch.size(); ++i) {
    if (!fits_offset(mismatch, i, offsets[group_of(i)])) return {};
  }
  return offsets;
}

}  // namespace

bool is_off_by_one(const Mismatch& mismatch) {
  return !is_float(mismatch.actual().dtype()) &&
         mismatch.all_differences([&](int64_t i) { return std::abs(mismatch.error(i)) == 1; });
}

Cause other_rounding(const Mismatch& mismatch, const Layer& layer,
                     const std::function<Tensor(Rounding)>& recompute) {
  if (is_float(mismatch.actual().dtype())) return {};
  // A convolution is dear to compute again. Only a table after its rescale widens a step of one.
  const Convolution* conv = layer.convolution();
  const bool off_by_one = is_off_by_one(mismatch);
  if (!off_by_one && conv != nullptr && conv->activation.is_clamp()) return {};
  std::vector<std::string_view> names;
  std::vector<Rounding> roundings(kRoundings.begin(), kRoundings.end());
  if (layer.rounding == Rounding::onnx) roundings.push_back(Rounding::onnx_uint8);
  for (const Rounding rounding : roundings) {
    if (rounding != layer.rounding &&
        equal_in_order(recompute(rounding), mismatch.expected(), {})) {
      names.push_back(kRoundingNames.of(rounding));
    }
  }
  if (names.empty()) return {};
  const std::string first = formatted("{}matches exactly with --rounding {}",
                                      off_by_one ? "all are off by one: " : "", names.front());
  names.erase(names.begin());
  return names.empty() ? first : formatted("{} (or {})", first, join(names));
}

Cause constant_offset(const Mismatch& mismatch) {
  const auto offsets = offsets_of(mismatch, 1, [](int64_t /*index*/) { return 0; });
  if (!offsets) return {};
  const double offset = offsets->front();
  std::string_view suspect = "the output's zero point and the bias";
  if (std::abs(offset) == 128) suspect = "int8 against uint8, and the output's zero point";
  if (is_float(mismatch.actual().dtype())) suspect = "the bias";
  return formatted("a constant offset: actual is expected {:+.4g}. Check {}", offset, suspect);
}

Cause offset_by_channel(const Mismatch& mismatch, size_t channel_axis) {
  const auto channel_of = [&](int64_t i) { return mismatch.coordinate(i, channel_axis); };
  if (!offsets_of(mismatch, mismatch.shape()[channel_axis], channel_of)) return {};
  return formatted("each channel on axis {} has an offset of its own. Check the bias",
                   channel_axis);
}

Cause clamping(const Mismatch& mismatch) {
  for (const Side& side : sides_of(mismatch)) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (int64_t i = 0; i < mismatch.size(); ++i) {
      low = std::min(low, side.cut.at(i));
      high = std::max(high, side.cut.at(i));
    }
    const auto is_below = [&](int64_t i) {
      return side.cut.at(i) == low && side.other.at(i) < low;
    };
    const auto is_above = [&](int64_t i) {
      return side.cut.at(i) == high && side.other.at(i) > high;
    };
    if (low == high ||
        !mismatch.all_differences([&](int64_t i) { return is_below(i) || is_above(i); })) {
      continue;
    }
    // A bound that both sides share, such as a ReLU's 0, is no evidence.
    const bool cuts_low = !mismatch.all_differences(is_above);
    const bool cuts_high = !mismatch.all_differences(is_below);
    const int64_t at_bounds = mismatch.count_elements([&](int64_t i) {
      return (cuts_low && side.cut.at(i) == low) || (cuts_high && side.cut.at(i) == high);
    });
    const bool cuts_wherever_it_can = at_bounds == mismatch.count() && at_bounds >= 3;
    if (cuts_wherever_it_can ||
        Mismatch::is_beyond_chance(mismatch.count(), at_bounds, mismatch.size())) {
      return formatted(
          "saturation: {} stops at its range of {:.6g} to {:.6g}, and the other goes beyond. Check "
          "the activation and the bounds",
          side.name, low, high);
    }
  }
  return {};
}

Cause overflow(const Mismatch& mismatch) {
  if (is_off_by_one(mismatch)) return {};
  for (const Side& side : sides_of(mismatch)) {
    if (!mismatch.confined_to([&](int64_t i) { return is_at_limit(side.cut, i); })) continue;
    // uint8's lower limit is also what unwritten memory holds. A wrap from there lands far away.
    const bool only_zeros =
        mismatch.all_differences([&](int64_t i) { return side.cut.at(i) == 0; });
    const int64_t far =
        mismatch.count_elements([&](int64_t i) { return std::abs(mismatch.error(i)) > 127; });
    if (only_zeros && 10 * far < 9 * mismatch.count()) continue;
    return formatted("saturation: only where {} is at its type's limit. The other may wrap around",
                     side.name);
  }
  return {};
}

}  // namespace convrun
