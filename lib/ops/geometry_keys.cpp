#include "ops/geometry_keys.h"

#include "config/key_writer.h"

namespace convrun {
namespace {

// A single number serves every axis.
Shape read_list(const Field& field, size_t rank, int64_t smallest) {
  Shape values;
  for (const Field& item : field.one_or_more()) {
    values.push_back(item.integer({smallest, kLargestAmount}));
  }
  if (!field.is_list()) values.resize(rank, values.front());
  return values;
}

}  // namespace

PerAxis read_per_axis(const Field& field, size_t rank, int64_t smallest) {
  return per_axis(field ? read_list(field, rank, smallest) : Shape(), rank, smallest, field.key());
}

void write_per_axis(KeyWriter& keys, const std::string& key, const PerAxis& values, size_t rank) {
  keys.integers(key, {values.begin(), values.begin() + rank});
}

Padding read_padding(const Field& field, size_t rank) {
  if (!field) return {};
  if (field.is_text()) return {field.choice(kPadModeNames), {}, {}};
  const std::vector<Field> items = field.one_or_more();
  if (!field.is_list() || items.size() != rank) {
    if (field.is_list()) check_pad_count(items.size(), rank);
    return given_padding(read_list(field, rank, 0), rank);
  }
  Padding padding;
  for (size_t axis = 0; axis < rank; ++axis) {
    const Field& item = items[axis];
    const std::vector<Field> pair = item.is_list() ? item.items() : std::vector{item, item};
    if (pair.size() != 2) throw item.error("is no pair", "Give [before, after].");
    padding.before[axis] = pair[0].integer({0, kLargestAmount});
    padding.after[axis] = pair[1].integer({0, kLargestAmount});
  }
  return padding;
}

void write_padding(KeyWriter& keys, const Padding& padding, size_t rank) {
  Shape amounts(padding.before.begin(), padding.before.begin() + rank);
  amounts.insert(amounts.end(), padding.after.begin(), padding.after.begin() + rank);
  if (padding.mode == PadMode::given && amounts != Shape(2 * rank, 0)) {
    keys.integers("pads", amounts);
  } else {
    keys.text("pads", kPadModeNames.of(padding.mode));
  }
}

}  // namespace convrun
