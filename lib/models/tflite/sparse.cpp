#include "models/tflite/sparse.h"

#include <algorithm>

namespace convrun {
namespace {

// One axis of the tensor or of its blocks, in the order in which the values are stored.
struct SparseLevel {
  int64_t size = 1;
  int64_t stride = 1;  // in the dense tensor
  bool is_compressed = false;
  Shape runs, cells;
};

Error bad_sparsity() { return damaged("a sparse tensor's indices do not fit its shape"); }

template <typename Table>
Shape values_in(const void* table) {
  const auto* values = table == nullptr ? nullptr : static_cast<const Table*>(table)->values();
  return values == nullptr ? Shape() : Shape(values->begin(), values->end());
}

Shape indices_of(tflite::Indices type, const void* table) {
  switch (type) {
    case tflite::Indices::Ints: return values_in<tflite::Ints>(table);
    case tflite::Indices::Shorts: return values_in<tflite::Shorts>(table);
    case tflite::Indices::Chars: return values_in<tflite::Chars>(table);
    default: return {};
  }
}

std::vector<SparseLevel> levels_of(const tflite::Sparsity& sparsity, const Shape& shape) {
  const Shape axes = list_of(sparsity.axes());
  const Shape blocked = list_of(sparsity.blocked());
  const size_t count = shape.size() + blocked.size();
  if (sparsity.levels() == nullptr || sparsity.levels()->size() != count || count > 2 * kMaxRank ||
      !std::ranges::is_permutation(Order(axes.begin(), axes.end()), plain_order(count))) {
    throw bad_sparsity();
  }
  Shape sizes = shape;
  Shape strides = strides_of(shape);
  for (const int64_t axis : blocked) {
    const auto level = std::ranges::find(axes, std::ssize(sizes)) - axes.begin();
    const int64_t block = sparsity.levels()->Get(level)->size();
    if (axis < 0 || axis >= std::ssize(shape) || block < 1 || sizes[axis] % block != 0) {
      throw bad_sparsity();
    }
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }
  std::vector<SparseLevel> levels;
  for (const tflite::Level* level : *sparsity.levels()) {
    const int64_t axis = axes[levels.size()];
    levels.push_back({sizes[axis], strides[axis], level->is_compressed() != 0,
                      indices_of(level->runs_type(), level->runs()),
                      indices_of(level->cells_type(), level->cells())});
  }
  return levels;
}

// From the dense places of the level above to those of this one.
Shape descend(const SparseLevel& level, const Shape& above) {
  if (level.is_compressed && level.runs.size() != above.size() + 1) throw bad_sparsity();
  Shape places;
  for (size_t i = 0; i < above.size(); ++i) {
    const int64_t first = level.is_compressed ? level.runs[i] : 0;
    const int64_t end = level.is_compressed ? level.runs[i + 1] : level.size;
    if (level.is_compressed &&
        (first < 0 || end < first || end - first > level.size || end > std::ssize(level.cells))) {
      throw bad_sparsity();
    }
    for (int64_t entry = first; entry < end; ++entry) {
      const int64_t cell = level.is_compressed ? level.cells[entry] : entry;
      if (cell < 0 || cell >= level.size) throw bad_sparsity();
      places.push_back(above[i] + cell * level.stride);
    }
  }
  return places;
}

}  // namespace

Tensor densified(const tflite::Sparsity& sparsity, const Tensor& values, const Shape& shape) {
  // A small file must not be able to ask for any amount of memory.
  constexpr int64_t kMostElements = int64_t{1} << 24;
  element_count(shape, kMostElements);
  Shape places{0};
  for (const SparseLevel& level : levels_of(sparsity, shape)) places = descend(level, places);
  if (std::ssize(places) != values.size()) throw bad_sparsity();
  Tensor dense(values.dtype(), shape);
  for (int64_t i = 0; i < values.size(); ++i) dense.set(places[i], values.at(i));
  return dense;
}

}  // namespace convrun
