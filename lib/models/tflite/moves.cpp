// TensorFlow Lite's operators that move, pad or resample elements.

#include "models/constants.h"
#include "models/tflite/operator.h"
#include "ops/copy/concat.h"
#include "ops/copy/depth_to_space.h"
#include "ops/copy/transpose.h"
#include "ops/map/binary.h"
#include "ops/sample/pad.h"
#include "ops/sample/resize.h"

namespace convrun {
namespace {

using tflite::Code;

Operand concat(TfliteOperator& op) {
  const auto& given = op.options<tflite::Concat>();
  if (given.fused() != tflite::Fused::NONE) throw Unsupported("with a fused activation");
  std::vector<Operand> parts = op.inputs();
  // The interpreter copies int16, whatever its scales.
  for (Operand& part : parts) {
    if (part.info.dtype == DType::int16) part.info.quantization = op.stated_output().quantization;
  }
  return op.input(0).info.dtype == DType::int32 ? op.builder().add(concat_op(given.axis()), parts)
                                                : op.computing(concat_op(given.axis()), parts);
}

Operand pack(TfliteOperator& op) {
  const int64_t axis = op.options<tflite::Pack>().axis();
  std::vector<Operand> parts = op.inputs();
  for (Operand& part : parts) part = op.builder().reshaped(part, unsqueezed(part.shape(), {axis}));
  return op.builder().add(concat_op(axis), parts);
}

Operand pad(TfliteOperator& op) {
  const std::vector<int64_t> amounts = op.input(1).integers();
  PadRequest request;
  for (size_t i = 0; i + 1 < amounts.size(); i += 2) {
    request.pads.push_back({amounts[i], amounts[i + 1]});
  }
  if (op.code() == Code::MIRROR_PAD) {
    request.border =
        op.options<tflite::MirrorPad>().is_symmetric() ? Border::symmetric : Border::reflect;
  }
  if (op.has_input(2)) request.value = op.input(2).real_values().at(0);
  return op.padded(request);
}

Shape new_shape(const TfliteOperator& op) {
  if (op.has_input(1) && op.stated_input(1).shape.size() == 1) {
    return op.stated_input(1).shape[0] == 0 ? Shape() : op.input(1).integers();
  }
  const Shape shape = list_of(op.options<tflite::Reshape>().shape());
  return shape == Shape{0} ? Shape() : shape;  // how old files ask for a scalar
}

Operand reshape(TfliteOperator& op) { return op.builder().reshaped(op.input(0), new_shape(op)); }

Operand squeeze(TfliteOperator& op) {
  const Operand input = op.input(0);
  return op.builder().reshaped(
      input, squeezed(input.shape(), list_of(op.options<tflite::Squeeze>().axes())));
}

Operand expand_dims(TfliteOperator& op) {
  const Operand input = op.input(0);
  return op.builder().reshaped(input, unsqueezed(input.shape(), op.input(1).integers()));
}

Operand transpose(TfliteOperator& op) { return op.moving(transpose_op(op.input(1).integers())); }

Operand depth_to_space(TfliteOperator& op) {
  return op.moving(
      depth_to_space_op(op.options<tflite::DepthToSpace>().block_size(), BlockOrder::dcr));
}

Operand space_to_depth(TfliteOperator& op) {
  return op.moving(
      space_to_depth_op(op.options<tflite::SpaceToDepth>().block_size(), BlockOrder::dcr));
}

template <typename Options>
Operand resize(TfliteOperator& op) {
  const auto& given = op.options<Options>();
  const bool is_nearest = op.code() == Code::RESIZE_NEAREST_NEIGHBOR;
  ResizeRequest request;
  request.sizes = op.input(1).integers();
  Resize& rule = request.rule;
  rule.interpolation = is_nearest ? Interpolation::nearest : Interpolation::linear;
  rule.coordinates = given.align_corners() ? Coordinates::align_corners
                     : !given.half_pixel() ? Coordinates::asymmetric
                     : is_nearest          ? Coordinates::centres
                                           : Coordinates::half_pixel;
  if (given.align_corners() && given.half_pixel()) {
    if (!is_nearest) throw damaged("it both aligns corners and has half-pixel centres");
    rule.coordinates = Coordinates::corner_centres;
  }
  if (is_nearest) rule.nearest = given.align_corners() ? Nearest::prefer_ceil : Nearest::floor;
  return op.moving(resize_op(request));
}

Operand shape_of(TfliteOperator& op) {
  return Operand::of(vector_of(DType::int32, op.input(0).shape()));
}

Operand rank_of(TfliteOperator& op) {
  return scalar_of(DType::int32, static_cast<double>(op.input(0).rank()));
}

Operand shape_of_both(TfliteOperator& op) {
  return Operand::of(
      vector_of(DType::int32, broadcast_shape(op.input(0).integers(), op.input(1).integers())));
}

}  // namespace

TfliteConversions tflite_moves() {
  return {{Code::CONCATENATION, concat},
          {Code::PACK, pack},
          {Code::PAD, pad},
          {Code::PADV2, pad},
          {Code::MIRROR_PAD, pad},
          {Code::RESHAPE, reshape},
          {Code::SQUEEZE, squeeze},
          {Code::EXPAND_DIMS, expand_dims},
          {Code::TRANSPOSE, transpose},
          {Code::DEPTH_TO_SPACE, depth_to_space},
          {Code::SPACE_TO_DEPTH, space_to_depth},
          {Code::RESIZE_BILINEAR, resize<tflite::Bilinear>},
          {Code::RESIZE_NEAREST_NEIGHBOR, resize<tflite::NearestNeighbor>},
          {Code::SHAPE, shape_of},
          {Code::RANK, rank_of},
          {Code::BROADCAST_ARGS, shape_of_both}};
}

}  // namespace convrun
