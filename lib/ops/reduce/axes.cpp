#include "ops/reduce/axes.h"

#include "ops/validation.h"

namespace convrun {
namespace {

std::vector<bool> marks_of(const std::vector<int64_t>& axes, size_t rank, const std::string& key) {
  std::vector<bool> marks(rank);
  for (const int64_t axis : axes) marks[checked_axis(axis, rank, key)] = true;
  return marks;
}

}  // namespace

Groups groups_along(const Shape& shape, const std::vector<int64_t>& axes, const std::string& key) {
  const std::vector<bool> is_reduced = marks_of(axes, shape.size(), key);
  // Kept and reduced, in turn.
  Shape runs{1};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && is_reduced[axis] != (runs.size() % 2 == 0)) runs.push_back(1);
    runs.back() *= shape[axis];
  }
  if (runs.size() > 5) {
    throw Error("has more than two runs of neighbouring axes", "Use two layers.").at(key);
  }
  if (runs.size() % 2 == 0) runs.push_back(1);
  while (runs.size() < 5) runs.insert(runs.begin() + 1, 1);
  for (size_t i = 1; i < 4; ++i) check_extent(runs[i], key);
  return {runs[0], runs[1], runs[2], runs[3], runs[4]};
}

Shape reduced_shape(const Shape& shape, const std::vector<int64_t>& axes, bool keep_axes) {
  const std::vector<bool> is_reduced = marks_of(axes, shape.size(), "axes");
  Shape result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_reduced[axis] || keep_axes) result.push_back(is_reduced[axis] ? 1 : shape[axis]);
  }
  return result;
}

std::vector<int64_t> read_axes(const Field& field, const Request& request) {
  if (field) return field.integers(kAmounts);
  const int64_t rank = std::ssize(request.input.shape);
  const int64_t count = std::min<int64_t>(
      request.spatial_rank != 0 ? static_cast<int64_t>(request.spatial_rank) : rank - 2, rank);
  std::vector<int64_t> axes;
  for (int64_t i = 0; i < count; ++i) axes.push_back(i - count - (request.channels_first ? 0 : 1));
  if (axes.empty()) throw Error("missing", "This input has no spatial axes.").at("axes");
  return axes;
}

}  // namespace convrun
