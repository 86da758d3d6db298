#include "ops/geometry.h"

#include "ops/validation.h"

namespace convrun {
namespace {

std::string miscounted(size_t count, size_t rank) {
  return formatted("has {} for a {}-D layer", counted(static_cast<int64_t>(count), "value"), rank);
}

}  // namespace

PerAxis per_axis(const Shape& values, size_t rank, int64_t smallest, const std::string& key) {
  PerAxis result{smallest, smallest, smallest};
  if (!values.empty() && values.size() != rank) {
    throw Error(miscounted(values.size(), rank), "Give a number, or one for each spatial axis.")
        .at(key, to_string(values));
  }
  check_integers(values, {smallest, kLargestAmount}, key);
  std::ranges::copy(values, result.begin());
  return result;
}

void check_pad_count(size_t count, size_t rank) {
  if (count == rank || count == 2 * rank) return;
  throw Error(miscounted(count, rank),
              "Give a number, a number or a [before, after] pair for each axis, or all befores and "
              "then all afters.")
      .at("pads");
}

Padding given_padding(const Shape& amounts, size_t rank) {
  Padding padding;
  if (amounts.empty()) return padding;
  try {
    check_pad_count(amounts.size(), rank);
  } catch (const Error& error) {
    throw error.at("pads", to_string(amounts));
  }
  check_integers(amounts, {0, kLargestAmount}, "pads");
  for (size_t axis = 0; axis < rank; ++axis) {
    padding.before[axis] = amounts[axis];
    padding.after[axis] = amounts[(axis + rank) % amounts.size()];
  }
  return padding;
}

}  // namespace convrun
