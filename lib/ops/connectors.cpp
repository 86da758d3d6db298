#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/integers.h"
#include "numerics/conventions.h"
#include "ops/connector_requests.h"
#include "ops/validation.h"

namespace convrun {
namespace {

// Kernels keep coordinates in 32 bits.
constexpr int64_t kMaxExtent = int64_t{1} << 30;

// For layers that compute: floats stay floats, and 8-bit values stay in their type.
Layer start_computing(const Request& request) {
  const DType dtype = request.input.dtype;
  require_dtype(dtype, {DType::float32, DType::float16, DType::uint8, DType::int8}, "input.dtype");
  Layer layer = start_layer(request, dtype);
  require_dtype(layer.output.dtype, {dtype}, "output.dtype");
  if (is_8bit(dtype)) {
    require_scale(request.input.quantization, "input.scale");
    inherit_quantization(request, layer.output);
  }
  return layer;
}

// For layers whose outputs are on the input's own scale.
Layer start_keeping(const Request& request) {
  Layer layer = start_layer(request, request.input.dtype);
  require_dtype(layer.output.dtype, {request.input.dtype}, "output.dtype");
  inherit_quantization(request, layer.output);
  if (layer.output.quantization != request.input.quantization) {
    throw Error("this layer keeps its input's scale and zero point",
                R"(Remove them here, and add a "quantize" layer after this one.)")
        .at("output");
  }
  return layer;
}

Layer finish(Layer layer, Operation operation, const Request& request) {
  element_count(layer.output.shape);  // throws past the limit
  const size_t rank = layer.output.shape.size();
  if (rank != request.input.shape.size()) {
    Request reshaped = request;
    reshaped.input.shape = layer.output.shape;
    layer.channel_axis = channel_axis_of(reshaped);
  }
  layer.operation = std::move(operation);
  return layer;
}

void require_clamp(const Activation& activation) {
  if (activation.is_clamp()) return;
  throw Error("only a clamp, such as relu or clip, can be fused into this layer",
              R"(Add an "activation" layer after this one.)")
      .at("activation");
}

void check_extent(int64_t cells, const std::string& key) {
  if (cells < 1) throw Error("leaves an axis empty", "Keep at least one cell.").at(key);
  if (cells > kMaxExtent) throw Error("an axis is longer than 2^30", "Split the tensor.").at(key);
}

size_t first_spatial_axis(const Request& request) {
  const size_t rank = request.input.shape.size();
  const size_t spatial = request.spatial_rank;
  if (rank != spatial + 1 && rank != spatial + 2) {
    throw Error(formatted("the shape {} has {} axes", to_string(request.input.shape), rank),
                formatted("A {}-D layer takes {}, or {} without the batch.", spatial, spatial + 2,
                          spatial + 1))
        .at("input");
  }
  return rank - spatial - (request.channels_first ? 0 : 1);
}

// Fills a volume and the output's shape from axis_at(spatial axis, its input size).
template <typename SpatialAxis, typename AxisAt>
void set_volume(const Request& request, Volume<SpatialAxis>& volume, Layer& layer,
                const AxisAt& axis_at) {
  const Shape& shape = request.input.shape;
  const size_t first = first_spatial_axis(request);
  std::array<SpatialAxis, 3> axes{};
  for (size_t i = 0; i < request.spatial_rank; ++i) {
    check_extent(shape[first + i], "input");
    SpatialAxis& axis = axes[3 - request.spatial_rank + i];
    axis = axis_at(i, shape[first + i]);
    layer.output.shape[first + i] = axis.output;
  }
  volume = {product_of(shape, 0, first), axes,
            product_of(shape, first + request.spatial_rank, shape.size())};
}

PoolAxis make_pool_axis(const PoolingRequest& given, size_t i, int64_t input) {
  PoolAxis axis{{input, 0, given.kernel[i], given.strides[i], given.dilations[i], 0}, {}};
  const int64_t window = (axis.kernel - 1) * axis.dilation + 1;
  int64_t pads = given.padding.before[i] + given.padding.after[i];
  axis.pad = given.padding.before[i];
  if (given.padding.mode != PadMode::given) {
    pads = std::max<int64_t>((ceil_div(input, axis.stride) - 1) * axis.stride + window - input, 0);
    axis.pad = (pads + (given.padding.mode == PadMode::same_lower ? 1 : 0)) / 2;
  }
  check_extent(std::max(window, input + pads), "kernel");
  const int64_t room = input + pads - window;
  axis.output = floor_div(room, axis.stride) + 1;
  // A last, partial window counts unless it would start in the padding.
  if (given.ceil_mode && room % axis.stride != 0 && axis.output * axis.stride < input + axis.pad) {
    ++axis.output;
  }
  if (axis.output < 1) {
    throw Error(formatted("a window of {} does not fit a padded input of {}", window, input + pads),
                "Add pads, or use a larger input.")
        .at("kernel");
  }
  for (int64_t position = 0; position < axis.output; ++position) {
    if (axis.taps_on({0, input - 1}, position) > 0) continue;
    throw Error("a window lies wholly in the padding", "Use smaller pads.").at("pads");
  }
  axis.counted = given.count_pads ? IntegerRange{-axis.pad, input + pads - axis.pad - 1}
                                  : IntegerRange{0, input - 1};
  return axis;
}

Tensor stored_value(const Request& request, double real, const std::string& key) {
  const TensorInfo& input = request.input;
  Tensor fill(input.dtype, {});
  try {
    if (input.quantization.has_scale()) {
      fill.set_integer(0, quantize_value(static_cast<float>(real), input.quantization, input.dtype,
                                         request.rounding));
    } else {
      set_checked(fill, 0, real + input.quantization.zero_point, true);
    }
  } catch (const Error& error) {
    throw error.at(key);
  }
  return fill;
}

void check_partner(const TensorInfo& first, const TensorInfo& other, size_t index) {
  const std::string key = formatted("inputs[{}]", index);
  require_dtype(other.dtype, {first.dtype}, key + ".dtype");
  check_zero_point(other.quantization.zero_point, other.dtype, key + ".zero_point");
  if (first.quantization.has_scale()) require_scale(other.quantization, key + ".scale");
}

}  // namespace

int64_t PoolAxis::taps_on(IntegerRange cells, int64_t position) const {
  const int64_t start = position * stride - pad;
  const int64_t first = std::max<int64_t>(-floor_div(start - cells.low, dilation), 0);
  const int64_t last = std::min(floor_div(cells.high - start, dilation), kernel - 1);
  return std::max<int64_t>(last - first + 1, 0);
}

size_t checked_axis(int64_t axis, size_t rank, const std::string& key) {
  const auto count = static_cast<int64_t>(rank);
  if (axis >= -count && axis < count) return axis < 0 ? axis + count : axis;
  throw Error(formatted("a tensor of rank {} has no axis {}", rank, axis),
              "Count axes from 0, or from -1 at the end.")
      .at(key);
}

Shape with_rank(Shape shape, size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

int64_t product_of(const Shape& shape, size_t begin, size_t end) {
  int64_t product = 1;
  for (size_t axis = begin; axis < end; ++axis) product *= shape[axis];
  return product;
}

Shape broadcast_shape(Shape first, Shape second) {
  const std::string shapes = to_string(first) + " and " + to_string(second);
  first = with_rank(first, second.size());
  second = with_rank(second, first.size());
  for (size_t axis = 0; axis < first.size(); ++axis) {
    if (first[axis] != second[axis] && first[axis] != 1 && second[axis] != 1) {
      throw Error(formatted("the shapes {} do not broadcast", shapes),
                  "Counted from the end, sizes must be equal or 1.")
          .at("inputs");
    }
    first[axis] = std::max(first[axis], second[axis]);
  }
  return first;
}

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

Layer make_binary(const Request& request, const TensorInfo& second, Binary binary) {
  require_clamp(binary.clamp);
  if (is_8bit(request.input.dtype)) require_scale(request.input.quantization, "inputs[0].scale");
  Layer layer = start_computing(request);
  check_partner(request.input, second, 1);
  layer.inputs.push_back(second);
  layer.output.shape = broadcast_shape(request.input.shape, second.shape);
  return finish(layer, std::move(binary), request);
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
  return finish(layer, Concat{joined}, request);
}

Layer make_pooling(const Request& request, const PoolingRequest& pooling) {
  require_clamp(pooling.clamp);
  Layer layer = start_computing(request);
  if (pooling.reduction == Reduction::max) layer = start_keeping(request);
  Pooling operation{{}, pooling.reduction, pooling.clamp};
  set_volume<PoolAxis>(request, operation, layer,
                       [&](size_t i, int64_t input) { return make_pool_axis(pooling, i, input); });
  return finish(layer, operation, request);
}

Layer make_mean(const Request& request, const std::vector<int64_t>& axes, bool keep_axes) {
  Layer layer = start_computing(request);
  const Shape& shape = request.input.shape;
  std::vector<bool> is_reduced(shape.size());
  for (const int64_t axis : axes) is_reduced[checked_axis(axis, shape.size(), "axes")] = true;

  // Runs of kept and reduced axes, in turn, become the five axes of a volume.
  Shape runs{1};
  layer.output.shape.clear();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && is_reduced[axis] != (runs.size() % 2 == 0)) runs.push_back(1);
    runs.back() *= shape[axis];
    if (!is_reduced[axis] || keep_axes) {
      layer.output.shape.push_back(is_reduced[axis] ? 1 : shape[axis]);
    }
  }
  if (runs.size() > 5) {
    throw Error("has more than two runs of neighbouring axes", "Use two layers.").at("axes");
  }
  if (runs.size() % 2 == 0) runs.push_back(1);
  while (runs.size() < 5) runs.insert(runs.begin() + 1, 1);
  const auto axis_of = [](int64_t size, bool reduced) {
    check_extent(size, "axes");
    return PoolAxis{{size, reduced ? 1 : size, reduced ? size : 1}, {0, size - 1}};
  };
  const Volume<PoolAxis> volume{
      runs[0], {axis_of(runs[1], true), axis_of(runs[2], false), axis_of(runs[3], true)}, runs[4]};
  return finish(layer, Pooling{volume, Reduction::mean, {}}, request);
}

Layer make_softmax(const Request& request, int64_t axis, float beta) {
  if (!(beta > 0)) throw Error("is not positive", "Use 1 for a plain softmax.").at("beta");
  Layer layer = start_computing(request);
  if (is_8bit(layer.output.dtype) && !request.output_scale) {
    const auto lowest = static_cast<int32_t>(range_of(layer.output.dtype).low);
    layer.output.quantization = {1.0F / 256, request.output_zero_point.value_or(lowest)};
  }
  return finish(layer, Softmax{checked_axis(axis, request.input.shape.size()), beta}, request);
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
  return finish(layer, Pad{before, border, stored_value(request, value, "value")}, request);
}

Layer make_reshape(const Request& request, Shape shape) {
  Layer layer = start_keeping(request);
  layer.output.shape = filled_shape(std::move(shape), request.input.size());
  return finish(layer, Transpose{{request.input.size()}, {0}}, request);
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
  return finish(layer, transpose, request);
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
  return finish(layer, transpose, request);
}

Layer make_resize(const Request& request, Resize resize, double fill) {
  require_dtype(request.input.dtype, {DType::float32, DType::float16, DType::uint8, DType::int8},
                "input.dtype");
  Layer layer = start_keeping(request);
  const std::array<ResizeAxis, 3> given = resize.axes;
  set_volume<ResizeAxis>(request, resize, layer, [&](size_t i, int64_t input) {
    ResizeAxis axis = given[i];
    axis.input = input;
    if (axis.scale != 0) {
      const float cells = std::floor(static_cast<float>(input) * axis.scale);
      axis.output = static_cast<int64_t>(std::clamp(cells, 0.0F, 0x1p31F));
    }
    check_extent(axis.output, axis.scale != 0 ? "scales" : "size");
    return axis;
  });
  resize.fill = stored_value(request, fill, "value");
  return finish(layer, resize, request);
}

}  // namespace convrun
