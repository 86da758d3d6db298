#include "models/tflite/operators.h"

#include <algorithm>

#include "models/constants.h"
#include "numerics/binary_rule.h"
#include "ops/copy/reshape.h"

namespace convrun {
namespace {

using tflite::Code;

Json clip(double min, double max) { return {{"type", "clip"}, {"min", min}, {"max", max}}; }

void set_fused(Draft& draft, tflite::Fused fused) {
  switch (fused) {
    case tflite::Fused::NONE: return;
    case tflite::Fused::RELU: draft.keys["activation"] = "relu"; return;
    case tflite::Fused::RELU_N1_TO_1: draft.keys["activation"] = clip(-1, 1); return;
    case tflite::Fused::RELU6: draft.keys["activation"] = "relu6"; return;
  }
  throw Unsupported("with a fused activation that is no clamp");
}

// The keys that convolutions and pools share.
template <typename Options>
Draft windowed(const Options& options) {
  Draft draft;
  draft.keys["strides"] = {options.stride_y(), options.stride_x()};
  draft.keys["pads"] = options.padding() == tflite::PadKind::SAME ? "same" : "valid";
  if constexpr (requires { options.dilation_x(); }) {
    draft.keys["dilations"] = {options.dilation_y(), options.dilation_x()};
  }
  set_fused(draft, options.fused());
  return draft;
}

// Converts one operator.
class Converter {
 public:
  Converter(const TfliteFile& file, NetworkBuilder& builder, const TfliteOperands& operands,
            const tflite::Operator& op)
      : file_(file),
        builder_(builder),
        operands_(operands),
        op_(op),
        inputs_(list_of(op.inputs())) {}

  Operand convert() {
    switch (file_.code_of(op_)) {
      case Code::CONV_2D: return conv2d();
      case Code::DEPTHWISE_CONV_2D:
        return weighted("depthwise_conv2d", input(0), 3, 2, windowed(options<tflite::Depthwise>()));
      case Code::CONV_3D: return conv3d();
      case Code::TRANSPOSE_CONV: return transposed_conv2d();
      case Code::FULLY_CONNECTED: return fully_connected();
      case Code::ADD: return binary<tflite::Add>("add", Arithmetic::add);
      case Code::SUB: return binary<tflite::Sub>("sub", Arithmetic::sub);
      case Code::MUL: return binary<tflite::Mul>("mul", Arithmetic::mul);
      case Code::DIV: return binary<tflite::Div>("div", Arithmetic::div);
      case Code::MAX_POOL_2D: return pool("max_pool");
      case Code::AVERAGE_POOL_2D: return pool("average_pool");
      case Code::MEAN:
        return computing("mean", {{"axes", input(1).integers()},
                                  {"keep_axes", options<tflite::Reducer>().keep_axes()}});
      case Code::SOFTMAX:
        return computing("softmax", {{"beta", options<tflite::Softmax>().beta()}});
      case Code::CONCATENATION: return concat();
      case Code::PAD:
      case Code::PADV2: return pad("constant");
      case Code::MIRROR_PAD:
        return pad(options<tflite::MirrorPad>().is_symmetric() ? "symmetric" : "reflect");
      case Code::RESHAPE: return builder_.reshaped(input(0), new_shape());
      case Code::SQUEEZE:
        return builder_.reshaped(
            input(0), squeezed(input(0).shape(), list_of(options<tflite::Squeeze>().axes())));
      case Code::EXPAND_DIMS:
        return builder_.reshaped(input(0), unsqueezed(input(0).shape(), input(1).integers()));
      case Code::TRANSPOSE: return moving("transpose", {{"order", input(1).integers()}});
      case Code::DEPTH_TO_SPACE:
        return moving("depth_to_space",
                      {{"block_size", options<tflite::DepthToSpace>().block_size()}});
      case Code::RESIZE_BILINEAR: return resize<tflite::Bilinear>("linear", "half_pixel");
      case Code::RESIZE_NEAREST_NEIGHBOR:
        return resize<tflite::NearestNeighbor>("nearest", "tf_half_pixel_for_nn");
      case Code::QUANTIZE: return computing("quantize", Json::object());
      case Code::DEQUANTIZE: return dequantize();
      case Code::PRELU: return prelu();
      case Code::SHAPE: return Operand::of(vector_of(DType::int32, input(0).shape()));
      case Code::STRIDED_SLICE: return slice_of_constant();
      case Code::PACK: return pack();
      default: return computing("activation", {{"activation", activation()}});
    }
  }

 private:
  [[nodiscard]] bool has_input(size_t place) const {
    return place < inputs_.size() && inputs_[place] >= 0;
  }

  [[nodiscard]] Operand input(size_t place) const {
    if (!has_input(place)) throw damaged(formatted("input {} is missing", place));
    if (!file_.has_usable_type(inputs_[place])) throw Unsupported("on this type of tensor");
    if (const auto found = operands_.find(inputs_[place]); found != operands_.end()) {
      return found->second;
    }
    Operand constant = file_.stated(inputs_[place]);
    if (constant.is_known()) return constant;
    throw damaged(formatted("tensor \"{}\" has no data, and no operator gives it", constant.name));
  }

  [[nodiscard]] std::vector<Operand> all_inputs() const {
    std::vector<Operand> inputs;
    for (size_t place = 0; place < inputs_.size(); ++place) inputs.push_back(input(place));
    return inputs;
  }

  // The defaults, where the file has none.
  template <typename Options>
  [[nodiscard]] const Options& options() const {
    // A list of no fields, and then a table that points back to it.
    alignas(4) static constexpr std::array<uint8_t, 8> kEmpty{4, 0, 4, 0, 4, 0, 0, 0};
    const bool is_there = op_.options_type() == tflite::OptionsTraits<Options>::enum_value &&
                          op_.options() != nullptr;
    return *static_cast<const Options*>(is_there ? op_.options() : &kEmpty[4]);
  }

  Operand computing(const std::string& op, const std::vector<Operand>& inputs, Draft draft) {
    const TensorInfo output = file_.stated(op_.outputs()->Get(0)).info;
    const bool converts = op == "quantize" || op == "dequantize";
    if (!converts && !is_float(output.dtype) && !is_8bit(output.dtype)) {
      throw Unsupported(formatted("on {}", name_of(output.dtype)));
    }
    draft.set_output(output.dtype, output.quantization);
    return builder_.add(op, inputs, std::move(draft));
  }

  Operand computing(const std::string& op, const Json& keys) {
    return computing(op, {input(0)}, {keys, {}});
  }

  // The interpreter keeps the stored values, whatever scale the output has.
  Operand moving(const std::string& op, const Json& keys) {
    return builder_.add(op, {input(0)}, keys);
  }

  Operand weighted(const std::string& op, const Operand& data, size_t output_axis,
                   size_t bias_place, Draft draft) {
    const Operand weights = input(1);
    if (!weights.channels.empty() && weights.channel_axis != output_axis) {
      throw Unsupported("with scales along another axis than the outputs'");
    }
    const bool is_hybrid = is_float(data.info.dtype) && is_8bit(weights.info.dtype);
    if (is_hybrid) {
      builder_.note(
          "warning: 8-bit weights with float inputs run in floats here. TensorFlow Lite quantizes "
          "such inputs as it goes, so its results differ a little.");
    }
    draft.set_weights(weights, is_hybrid ? weights.real_values() : weights.values());
    if (!draft.keys["weights"].contains("layout")) {
      draft.keys["weights"]["layout"] = output_axis == 3 ? "ihwo" : "ohwi";
    }
    if (has_input(bias_place)) draft.files["/bias"] = input(bias_place).values();
    return computing(op, {data}, std::move(draft));
  }

  static Shape shape_of_rank(const Operand& operand, size_t rank) {
    element_count(operand.info.shape);  // throws for an empty one
    if (operand.rank() == rank) return operand.info.shape;
    throw damaged(
        formatted("tensor \"{}\" has {} axes, not {}", operand.name, operand.rank(), rank));
  }

  Operand conv2d() {
    Draft draft = windowed(options<tflite::Conv>());
    const int64_t groups = shape_of_rank(input(0), 4)[3] / shape_of_rank(input(1), 4)[3];
    if (groups > 1) draft.keys["groups"] = groups;
    return weighted("conv2d", input(0), 0, 2, draft);
  }

  Operand conv3d() {
    const auto& given = options<tflite::Conv3d>();
    Draft draft = windowed(given);
    draft.keys["strides"] = {given.stride_z(), given.stride_y(), given.stride_x()};
    draft.keys["dilations"] = {given.dilation_z(), given.dilation_y(), given.dilation_x()};
    draft.keys["weights"]["layout"] = "dhwio";
    return weighted("conv3d", input(0), 4, 2, draft);
  }

  // Its padding is that of the forward convolution, from the stated output back to the input.
  Operand transposed_conv2d() {
    const auto& given = options<tflite::TransposeConv>();
    Draft draft = windowed(given);
    draft.keys.erase("pads");
    const Shape output = input(0).integers();
    if (output.size() != 4) throw damaged("the output's shape does not have 4 axes");
    for (const size_t axis : {1, 2}) {
      const int64_t stride = std::max(axis == 1 ? given.stride_y() : given.stride_x(), 1);
      const int64_t kernel = shape_of_rank(input(1), 4)[axis];
      const int64_t pads = given.padding() == tflite::PadKind::SAME
                               ? (output[axis] - 1) / stride * stride + kernel - output[axis]
                               : 0;
      const int64_t cells = std::min<int64_t>(shape_of_rank(input(2), 4)[axis], INT32_MAX);
      draft.add_transposed_axis((cells - 1) * stride + kernel, std::max<int64_t>(pads, 0) / 2,
                                output[axis]);
    }
    return weighted("transpose_conv2d", input(2), 0, 3, draft);
  }

  Operand fully_connected() {
    const auto& given = options<tflite::FullyConnected>();
    if (given.weight_format() != 0) throw Unsupported("with shuffled weights");
    Draft draft;
    set_fused(draft, given.fused());
    draft.keys["weights"]["layout"] = "oi";
    const Operand rows = weighted("fully_connected", input(0), 0, 2, draft);
    Shape shape = given.keep_axes() && input(0).rank() > 0 ? input(0).shape() : Shape{-1, 0};
    shape.back() = rows.info.shape.back();
    shape = filled_shape(shape, rows.info.size());
    return shape == rows.info.shape ? rows : builder_.reshaped(rows, shape);
  }

  template <typename Options>
  Operand binary(const std::string& op, Arithmetic arithmetic) {
    const Operand first = input(0);
    const Operand second = input(1);
    if (first.info.dtype == DType::int32 && first.is_constant() && second.is_constant()) {
      return builder_.fold(first.data, second.data,
                           [&](double a, double b) { return apply(arithmetic, a, b); });
    }
    Draft draft;
    set_fused(draft, options<Options>().fused());
    return computing(op, {first, second}, draft);
  }

  Operand pool(const std::string& op) {
    const auto& given = options<tflite::Pool>();
    if (input(0).info.dtype == DType::int16) throw Unsupported("on int16");
    Draft draft = windowed(given);
    draft.keys["kernel"] = {given.height(), given.width()};
    return moving(op, draft.keys);
  }

  Operand concat() {
    Draft draft{{{"axis", options<tflite::Concat>().axis()}}, {}};
    if (options<tflite::Concat>().fused() != tflite::Fused::NONE) {
      throw Unsupported("with a fused activation");
    }
    if (input(0).info.dtype == DType::int32) return builder_.add("concat", all_inputs(), draft);
    return computing("concat", all_inputs(), draft);
  }

  Operand pad(const std::string& mode) {
    const std::vector<int64_t> amounts = input(1).integers();
    Json keys{{"mode", mode}, {"pads", Json::array()}};
    for (size_t i = 0; i + 1 < amounts.size(); i += 2) {
      keys["pads"].push_back({amounts[i], amounts[i + 1]});
    }
    if (has_input(2)) keys["value"] = json_number(input(2).real_values().at(0));
    return moving("pad", keys);
  }

  [[nodiscard]] Shape new_shape() const {
    if (has_input(1) && file_.stated(inputs_[1]).rank() == 1) {
      return file_.stated(inputs_[1]).info.shape[0] == 0 ? Shape() : input(1).integers();
    }
    const Shape shape = list_of(options<tflite::Reshape>().shape());
    return shape == Shape{0} ? Shape() : shape;  // how old files ask for a scalar
  }

  template <typename Options>
  Operand resize(const std::string& mode, const std::string& half_pixel) {
    const auto& given = options<Options>();
    if (input(0).info.dtype == DType::int16) throw Unsupported("on int16");
    const std::string coordinates = given.align_corners() ? "align_corners"
                                    : given.half_pixel()  ? half_pixel
                                                          : "asymmetric";
    Json keys{{"mode", mode}, {"size", input(1).integers()}, {"coordinates", coordinates}};
    if (mode == "nearest") keys["nearest"] = given.align_corners() ? "round_prefer_ceil" : "floor";
    return moving("resize", keys);
  }

  Operand dequantize() {
    const Operand stored = input(0);
    if (stored.is_constant()) return Operand::of(stored.real_values().converted(DType::float32));
    if (is_float(stored.info.dtype)) return computing("activation", {{"activation", "identity"}});
    return computing("dequantize", Json::object());
  }

  Operand prelu() {
    Operand slope = input(1);
    slope.data = slope.values();
    if (!slope.channels.empty()) throw Unsupported("with a scale for each channel");
    Draft draft;
    draft.set_slope(slope);
    return computing("activation", {input(0)}, draft);
  }

  [[nodiscard]] Json activation() const {
    switch (file_.code_of(op_)) {
      case Code::RELU: return "relu";
      case Code::RELU6: return "relu6";
      case Code::RELU_N1_TO_1: return clip(-1, 1);
      case Code::RELU_0_TO_1: return clip(0, 1);
      case Code::LEAKY_RELU:
        return {{"type", "leaky_relu"}, {"alpha", options<tflite::LeakyRelu>().alpha()}};
      case Code::ELU: return "elu";
      case Code::LOGISTIC: return "sigmoid";
      case Code::TANH: return "tanh";
      case Code::HARD_SWISH: return "hard_swish";
      case Code::GELU: return options<tflite::Gelu>().approximate() ? "gelu_tanh" : "gelu";
      case Code::ABS: return "abs";
      case Code::SQRT: return "sqrt";
      case Code::SQUARE: return "square";
      case Code::NEG: return {{"type", "linear"}, {"a", -1}};
      default: throw Unsupported();
    }
  }

  // As converters use it on shapes.
  Operand slice_of_constant() {
    const auto& given = options<tflite::StridedSlice>();
    const Operand whole = input(0);
    if (!whole.is_constant() || whole.rank() != 1 || given.ellipsis_mask() != 0 ||
        given.new_axis_mask() != 0 || given.end_is_length()) {
      throw Unsupported();
    }
    const int64_t begin = input(1).integers().front();
    if (given.shrink_mask() != 0) return Operand::of(taken(whole.data, 0, {begin}).reshaped({}));
    const int64_t step = input(3).integers().front();
    const int64_t far = step > 0 ? INT32_MAX : INT32_MIN;
    return Operand::of(
        taken(whole.data, 0,
              slice_cells(whole.data.size(), given.begin_mask() != 0 ? -far : begin,
                          given.end_mask() != 0 ? far : input(2).integers().front(), step)));
  }

  Operand pack() {
    const int64_t axis = options<tflite::Pack>().axis();
    std::vector<Operand> parts = all_inputs();
    for (Operand& part : parts) part = builder_.reshaped(part, unsqueezed(part.shape(), {axis}));
    return builder_.add("concat", parts, Json{{"axis", axis}});
  }

  const TfliteFile& file_;
  NetworkBuilder& builder_;
  const TfliteOperands& operands_;
  const tflite::Operator& op_;
  std::vector<int64_t> inputs_;
};

}  // namespace

Operand convert_operator(const TfliteFile& file, NetworkBuilder& builder,
                         const TfliteOperands& operands, const tflite::Operator& op) {
  return Converter(file, builder, operands, op).convert();
}

}  // namespace convrun
