// ONNX's matrix products: fully connected layers where they can be.

#include <algorithm>

#include "models/onnx/weighted.h"
#include "ops/map/keys.h"

namespace convrun {
namespace {

// `weights` is [output][input]. The result is the input with its last axis replaced.
Weighted rows_times(OnnxImporter& onnx, const Operand& data, const Operand& weights) {
  if (weights.rank() != 2 || data.rank() == 0) throw damaged("an operand is no matrix");
  Weighted layer;
  layer.conv.kind = ConvolutionKind::fully_connected;
  layer.weights = weights;
  Shape shape = data.shape();
  shape.back() = weights.shape()[1];
  layer.data = corrected(onnx, data, shape);
  if (layer.data.shape() != shape) {
    throw Error(formatted("the weights take rows of {}, and the input is {}", shape.back(),
                          to_string(data.shape())),
                "Check the shape of the model's input.");
  }
  layer.output_rank = shape.size();
  layer.channel_axis = shape.size() - 1;
  return layer;
}

Operand transposed_weights(const Operand& weights) {
  std::ignore = weights.values();  // throws while the message can still name them
  return weights.permuted({1, 0});
}

bool is_computed(const Operand& weights) {
  return weights.origin == Origin::layer || (!weights.is_known() && weights.is_guess);
}

// An operand of MatMulInteger less its zero point, which may have a value for each row or column.
Operand centred_side(OnnxImporter& onnx, size_t place) {
  Formulas formulas = onnx.formulas();
  Operand values = formulas.stored(onnx.input(place));
  if (!onnx.has(place + 2)) return values;
  Operand zero = formulas.stored(onnx.input(place + 2));
  if (zero.rank() == 1)
    zero = onnx.builder().reshaped(zero, zero.info.size() == 1 ? Shape()
                                         : place == 0          ? Shape{-1, 1}
                                                               : Shape{-1});
  return formulas.apply(Arithmetic::sub, values, zero);
}

// For operands that make no layer with weights. Between 8-bit tensors the sums are exact, and are
// rescaled in float32, as in ONNX Runtime.
Operand general_product(OnnxImporter& onnx) {
  Formulas formulas = onnx.formulas();
  const std::vector<Operand> sides{onnx.input(0), onnx.input(1)};
  Ending ending;
  const bool rescales = onnx.absorb_quantize(sides, Fusing::nothing, true, ending);
  const auto factor = [&](size_t place) {
    if (gives_sums(onnx.node())) return centred_side(onnx, place);
    return rescales ? formulas.steps(sides[place]) : onnx.real(place);
  };
  const Operand first = factor(0);
  Operand product = formulas.matrix_product(first, factor(1));
  if (!rescales) return product;
  const float scale = sides[0].info.quantization.scale * sides[1].info.quantization.scale /
                      ending.output.output_scale.value_or(1);
  const Operand steps =
      formulas.apply(Arithmetic::mul, formulas.cast(product, DType::float32), scale);
  ending.output.output_scale = 1;
  return onnx.builder().add(quantize_op(), {steps}, ending.output);
}

Operand scaled_by(OnnxImporter& onnx, const Operand& operand, float factor) {
  if (factor == 1) return operand;
  if (!is_float(operand.info.dtype)) throw Unsupported("with a factor, on integers");
  return onnx.formulas().apply(Activation::of(Function::linear, factor), operand);
}

Operand general_gemm(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  const auto matrix = [&](size_t place, const char* flag) {
    return onnx.real(place).permuted(node.integer(flag, 0) != 0 ? Order{1, 0} : Order{0, 1});
  };
  const Operand first = matrix(0, "transA");
  Operand product = scaled_by(onnx, onnx.formulas().matrix_product(first, matrix(1, "transB")),
                              node.real("alpha", 1));
  if (!onnx.has(2)) return product;
  return combine(onnx, Arithmetic::add,
                 {product, scaled_by(onnx, onnx.real(2), node.real("beta", 1))});
}

Operand gemm(OnnxImporter& onnx) {
  if (is_computed(onnx.input(1)) || is_plain_integer(onnx.input(0))) return general_gemm(onnx);
  const OnnxNode& node = onnx.node();
  Operand data = onnx.input(0);
  // The first opsets flattened further axes, and the latest take them as a batch.
  constexpr int64_t kFirstWithBatches = 29;
  if (data.rank() > 2 && onnx.opset() >= kFirstWithBatches) throw Unsupported("of a batch");
  if (data.rank() > 2) data = onnx.builder().reshaped(onnx.movable(0), {data.shape()[0], -1});
  if (node.integer("transA", 0) != 0) data = data.permuted({1, 0});
  const Operand weights = onnx.input(1);
  Weighted layer = rows_times(
      onnx, data, node.integer("transB", 0) != 0 ? weights : transposed_weights(weights));
  layer.gain = node.real("alpha", 1);
  const float beta = node.real("beta", 1);
  if (!onnx.has(2)) return add_weighted(onnx, layer);

  const Operand addend = onnx.input(2);
  const int64_t channels = layer.weights.shape()[0];
  const bool is_bias = addend.is_known() && addend.info.size() == channels &&
                       with_rank(addend.shape(), 2).back() == channels;
  if (is_bias && beta == 1) {
    layer.bias = addend;
    return add_weighted(onnx, layer);
  }
  if (!addend.is_dequantized && !is_float(addend.info.dtype)) throw Unsupported("on integers");
  layer.output_rank = 0;
  const Operand product = add_weighted(onnx, layer);
  return combine(onnx, Arithmetic::add, {product, scaled_by(onnx, onnx.real(addend), beta)});
}

// A matrix for each item of a batch is a convolution with a group for each.
Operand batched_product(OnnxImporter& onnx, const Shape& left, const Shape& right) {
  const size_t rank = left.size();
  NetworkBuilder& builder = onnx.builder();
  Weighted layer;
  layer.spatial_rank = 1;
  const int64_t groups = layer.conv.groups = product_of(left, 0, rank - 2);
  const int64_t rows = left[rank - 2];
  const int64_t columns = right.back();
  layer.weights = onnx.input(1);
  const Tensor weights = layer.weights.values()
                             .reshaped({groups, left.back(), columns})
                             .transposed({0, 2, 1})
                             .reshaped({groups * columns, left.back(), 1});
  layer.weights.data = weights;
  layer.weights.info.shape = weights.shape();
  layer.weights.order = plain_order(3);
  const Operand items = builder.reshaped(onnx.movable(0), {groups, rows, -1});
  layer.data = builder.reshaped(items.permuted({1, 0, 2}), {1, rows, -1}).permuted({0, 2, 1});
  const Operand products = add_weighted(onnx, layer).permuted({0, 2, 1});
  Shape shape = left;
  shape.back() = columns;
  return builder.reshaped(builder.reshaped(products, {rows, groups, columns}).permuted({1, 0, 2}),
                          shape);
}

Operand matmul(OnnxImporter& onnx) {
  const Operand weights = onnx.input(1);
  const Shape left = onnx.input(0).shape();
  const Shape right = weights.shape();
  const bool is_batch = right.size() > 2 && right.size() == left.size() &&
                        std::equal(left.begin(), left.end() - 2, right.begin()) &&
                        weights.channels.empty();
  const bool has_row_zeros = onnx.has(2) && onnx.input(2).info.size() > 1;
  const bool has_layer = gives_sums(onnx.node())
                             ? right.size() == 2 && !has_row_zeros
                             : (right.size() == 2 || is_batch) && !is_plain_integer(weights);
  if (is_computed(weights) || !has_layer) return general_product(onnx);
  if (is_batch) return batched_product(onnx, left, right);
  if (weights.is_dequantized && !is_8bit(onnx.input(0).info.dtype)) {
    onnx.builder().note(
        "ONNX Runtime may run a MatMul with quantized weights as MatMulNBits, which rounds its "
        "input to 8 bits. Make goldens with session.qdq_matmulnbits_accuracy_level=1.");
  }
  const Weighted layer = rows_times(onnx, onnx.input(0), transposed_weights(weights));
  const Operand rows = add_weighted(onnx, layer);
  Shape shape = layer.data.shape();
  shape.back() = rows.info.shape.back();
  return shape == rows.shape() ? rows : onnx.builder().reshaped(rows, shape);
}

}  // namespace

OnnxConversions onnx_matrix_products() {
  return {{"Gemm", gemm, "alpha beta transA transB broadcast"},
          {"MatMul", matmul},
          {"MatMulInteger", matmul},
          {"Einsum", einsum, "equation"}};
}

}  // namespace convrun
