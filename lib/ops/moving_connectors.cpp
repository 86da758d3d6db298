// The connectors that only move elements.

#include <algorithm>
#include <numeric>

#include "ops/connector_checks.h"

namespace convrun {

Shape filled_shape(Shape shape, int64_t elements) {
  const Shape given = shape;
  if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
    *open = 1;
    *open = std::max<int64_t>(elements / element_count(shape), 1);
  }
  if (element_count(shape) == elements) return shape;
  throw Error(
      formatted("{} does not hold the input's {}", to_string(given), counted(elements, "element")),
      "Correct the sizes; one of them may be -1.")
      .at("shape");
}

Layer make_concat(const Request& request, const std::vector<TensorInfo>& inputs, int64_t axis) {
  const TensorInfo& first = request.input;
  const bool rescales = is_8bit(first.dtype) && first.quantization.has_scale();
  Layer layer = rescales ? start_computing(request) : start_keeping(request);
  const size_t joined = checked_axis(axis, first.shape.size());
  for (size_t i = 1; i < inputs.size(); ++i) {
    check_partner(first, inputs[i], i);
    const std::string key = formatted("inputs[{}]", i);
    if (!rescales && inputs[i].quantization != first.quantization) {
      throw Error("its scale or zero point is not the first input's",
                  "Only 8-bit inputs that all have scales are rescaled.")
          .at(key);
    }
    Shape shape = inputs[i].shape;
    if (shape.size() == first.shape.size()) shape[joined] = first.shape[joined];
    if (shape != first.shape) {
      throw Error(formatted("the shape {} does not join {} along axis {}",
                            to_string(inputs[i].shape), to_string(first.shape), joined),
                  "The other axes must be equal.")
          .at(key);
    }
    layer.output.shape[joined] += inputs[i].shape[joined];
  }
  layer.inputs = inputs;
  return finish_connector(layer, Concat{joined}, request);
}

Layer make_pad(const Request& request, const Shape& before, const Shape& after, Border border,
               double value) {
  Layer layer = start_keeping(request);
  Shape& shape = layer.output.shape;
  if (before.size() != shape.size()) {
    throw Error(formatted("has {} for a tensor of rank {}", counted(std::ssize(before), "pair"),
                          shape.size()),
                "Give [before, after] for every axis.")
        .at("pads");
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] += before[axis] + after[axis];
    if (shape[axis] < 1) check_extent(shape[axis], "pads");
  }
  return finish_connector(layer, Pad{before, border, stored_value(request, value, "value")},
                          request);
}

Layer make_reshape(const Request& request, Shape shape) {
  Layer layer = start_keeping(request);
  layer.output.shape = filled_shape(std::move(shape), request.input.size());
  return finish_connector(layer, Transpose{{request.input.size()}, {0}}, request);
}

Layer make_transpose(const Request& request, const std::vector<int64_t>& order) {
  Layer layer = start_keeping(request);
  Transpose transpose{request.input.shape, {}};
  layer.output.shape.clear();
  for (const int64_t axis : order) {
    transpose.order.push_back(checked_axis(axis, transpose.view.size(), "order"));
    layer.output.shape.push_back(transpose.view[transpose.order.back()]);
  }
  std::vector<size_t> all(transpose.view.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(transpose.order, all)) {
    throw Error(formatted("is no order of the axes of {}", to_string(transpose.view)),
                "Name each axis once.")
        .at("order");
  }
  return finish_connector(layer, transpose, request);
}

Layer make_depth_to_space(const Request& request, int64_t block, BlockOrder order) {
  Layer layer = start_keeping(request);
  Shape& shape = layer.output.shape;
  const size_t rows = first_spatial_axis(request);
  const size_t channel_axis = request.channels_first ? rows - 1 : rows + 2;
  if (shape[channel_axis] % (block * block) != 0) {
    throw Error(formatted("its square does not divide the {} channels", shape[channel_axis]),
                "Correct the block size or the layout.")
        .at("block_size");
  }
  shape[channel_axis] /= block * block;

  // By letter: batch, channel, row and column, and y and x within a block.
  const std::string letters = "nchwyx";
  const Shape sizes{product_of(shape, 0, std::min(rows, channel_axis)),
                    shape[channel_axis],
                    shape[rows],
                    shape[rows + 1],
                    block,
                    block};
  const std::string depth = order == BlockOrder::dcr ? "yxc" : "cyx";
  const std::string from = request.channels_first ? "n" + depth + "hw" : "nhw" + depth;
  const std::string to = request.channels_first ? "nchywx" : "nhywxc";
  Transpose transpose;
  for (const char letter : from) transpose.view.push_back(sizes[letters.find(letter)]);
  for (const char letter : to) transpose.order.push_back(from.find(letter));
  shape[rows] *= block;
  shape[rows + 1] *= block;
  return finish_connector(layer, transpose, request);
}

}  // namespace convrun
