#include "harness/top_scores.h"

#include <algorithm>
#include <cmath>

#include "harness/real_values.h"
#include "io/labels.h"

namespace convrun {
namespace {

// NaN comes first, since it must not hide. Equal values keep their order.
std::vector<Score> largest_of(const Tensor& values, size_t count) {
  const auto goes_before = [](const Score& a, const Score& b) {
    if (std::isnan(a.score) != std::isnan(b.score)) return std::isnan(a.score);
    return a.score > b.score || (!(a.score < b.score) && a.index < b.index);
  };
  std::vector<Score> heap;
  for (int64_t i = 0; i < values.size(); ++i) {
    heap.push_back({i, values.at(i), {}});
    std::push_heap(heap.begin(), heap.end(), goes_before);
    if (heap.size() <= count) continue;
    std::pop_heap(heap.begin(), heap.end(), goes_before);
    heap.pop_back();
  }
  std::sort_heap(heap.begin(), heap.end(), goes_before);
  return heap;
}

// The last axis that has as many, or else the last that has more than one.
size_t class_axis(const Shape& shape, int64_t labels) {
  for (const bool must_fit : {true, false}) {
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (must_fit ? shape[axis] == labels : shape[axis] > 1) return axis;
    }
  }
  return 0;
}

void list_top(const TopRequest& request, const Tensor& values, LayerResult& result) {
  std::vector<Score> top = largest_of(values, request.count);
  if (!request.labels.empty()) {
    const Shape shape = values.shape().empty() ? Shape{1} : values.shape();
    const size_t axis = class_axis(shape, std::ssize(request.labels));
    const std::vector<std::string> labels = fit_labels(request.labels, shape[axis], result.notes);
    for (Score& score : top) score.label = labels[coordinates_of(score.index, shape)[axis]];
  }
  result.top = std::move(top);
}

}  // namespace

void watch_top_scores(const TopRequest& request, const Batch& batch, const std::vector<Part>& parts,
                      OutputOptions& options) {
  if (request.count == 0) return;
  bool has_output = false;
  for (size_t place = 0; place < batch.size(); ++place) {
    if (!batch[place].is_result || parts[place] != Part::selected) continue;
    has_output = true;
    options.watchers[place].emplace_back([&request, order = batch[place].file_order](
                                             const Tensor& output, const TensorInfo& info,
                                             LayerResult& result) {
      list_top(request, real_values_of(in_file_order(output, order), info.quantization), result);
    });
  }
  if (has_output) return;
  throw Error("is for the output, which is not selected or was skipped",
              "--until makes another tensor the output.")
      .at("--top");
}

}  // namespace convrun
