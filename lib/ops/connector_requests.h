#pragma once

// Connectors as a config states them, and the functions that validate them. A negative axis counts
// from the end.

#include <vector>

#include "ops/requests.h"

namespace convrun {

// Lists use their first `spatial_rank` places.
struct PoolingRequest {
  Reduction reduction = Reduction::max;
  std::array<int64_t, 3> kernel{1, 1, 1};
  std::array<int64_t, 3> strides{1, 1, 1};
  std::array<int64_t, 3> dilations{1, 1, 1};
  Padding padding;
  bool ceil_mode = false;
  bool count_pads = false;
  Activation clamp;
};

// DCR is TensorFlow's order of the input's channels, and CRD that of PyTorch's PixelShuffle.
enum class BlockOrder { dcr, crd };
inline const Names<BlockOrder> kBlockOrderNames{{"dcr", BlockOrder::dcr}, {"crd", BlockOrder::crd}};

// With several inputs, the request's own is the first.
Layer make_binary(const Request& request, const TensorInfo& second, Binary binary);
Layer make_concat(const Request& request, const std::vector<TensorInfo>& inputs, int64_t axis);

Layer make_pooling(const Request& request, const PoolingRequest& pooling);
Layer make_mean(const Request& request, const std::vector<int64_t>& axes, bool keep_axes);
Layer make_softmax(const Request& request, int64_t axis, float beta);

// `value` is a real one, even for an 8-bit tensor.
Layer make_pad(const Request& request, const Shape& before, const Shape& after, Border border,
               double value);
// One size may be -1.
Layer make_reshape(const Request& request, Shape shape);
Layer make_transpose(const Request& request, const std::vector<int64_t>& order);
Layer make_depth_to_space(const Request& request, int64_t block, BlockOrder order);
// The first `spatial_rank` axes give an output size or a scale.
Layer make_resize(const Request& request, Resize resize, double fill);

// What these share, and the importers too.
size_t checked_axis(int64_t axis, size_t rank, const std::string& key = "axis");
Shape broadcast_shape(Shape first, Shape second);
// The shape with its -1, if any, worked out.
Shape filled_shape(Shape shape, int64_t elements);

}  // namespace convrun
