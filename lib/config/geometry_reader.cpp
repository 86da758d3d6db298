#include "config/geometry_reader.h"

namespace convrun {
namespace {

constexpr int64_t kLargest = int64_t{1} << 24;

}  // namespace

std::array<int64_t, 3> read_per_axis(const Field& field, size_t rank, int64_t smallest) {
  std::array<int64_t, 3> values{smallest, smallest, smallest};
  if (!field) return values;
  const std::vector<Field> items = field.one_or_more();
  if (field.is_list() && items.size() != rank) {
    throw field.error(
        formatted("has {} for a {}-D layer", counted(std::ssize(items), "value"), rank),
        "Give a number, or one for each spatial axis.");
  }
  for (size_t axis = 0; axis < rank; ++axis) {
    values[axis] = items[axis % items.size()].integer({smallest, kLargest});
  }
  return values;
}

Padding read_padding(const Field& field, size_t rank) {
  static const Names<PadMode> modes{{"valid", PadMode::given},
                                    {"same", PadMode::same},
                                    {"same_lower", PadMode::same_lower},
                                    {"same_upper", PadMode::same}};
  Padding padding;
  if (!field) return padding;
  if (field.is_text()) return {field.choice(modes), {}, {}};
  const std::vector<Field> items = field.one_or_more();
  if (field.is_list() && items.size() != rank && items.size() != 2 * rank) {
    throw field.error(
        formatted("has {} for a {}-D layer", counted(std::ssize(items), "value"), rank),
        "Give a number, a number or a [before, after] pair for each axis, or all "
        "befores and then all afters.");
  }
  for (size_t axis = 0; axis < rank; ++axis) {
    std::vector<Field> pair{items[axis % items.size()], items[(axis + rank) % items.size()]};
    if (items.size() == rank && pair[0].is_list()) {
      pair = items[axis].items();
      if (pair.size() != 2) throw items[axis].error("is no pair", "Give [before, after].");
    }
    padding.before[axis] = pair[0].integer({0, kLargest});
    padding.after[axis] = pair[1].integer({0, kLargest});
  }
  return padding;
}

}  // namespace convrun
