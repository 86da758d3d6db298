#pragma once

// TensorFlow Lite's operators as layers. Its layouts are convrun's defaults, so nothing moves.

#include <map>

#include "models/formulas.h"
#include "models/tflite/batch_moves.h"
#include "models/tflite/file.h"
#include "ops/sample/pad.h"

namespace convrun {

// The tensors that inputs and operators have given so far, by their indices in the file.
using TfliteOperands = std::map<int64_t, Operand>;

// What an operator's conversion sees of the model.
class TfliteOperator {
 public:
  TfliteOperator(const TfliteFile& file, NetworkBuilder& builder, const TfliteOperands& operands,
                 const tflite::Operator& op, const Dilation* dilation);

  // Adds its layers, and returns its outputs.
  std::vector<Operand> convert();
  // For a conversion whose operator has several outputs. It returns the first.
  Operand give(std::vector<Operand> outputs);

  [[nodiscard]] tflite::Code code() const { return file_.code_of(op_); }
  [[nodiscard]] std::string name() const { return file_.name_of(op_); }
  // Of a custom operator, as the 32-bit integers that MediaPipe's have.
  [[nodiscard]] std::vector<int64_t> custom_options() const;
  // Null, unless it is a convolution that stands for three operators.
  [[nodiscard]] const Dilation* dilation() const { return dilation_; }
  [[nodiscard]] const std::vector<int64_t>& input_tensors() const { return inputs_; }
  [[nodiscard]] const std::vector<int64_t>& output_tensors() const { return outputs_; }
  [[nodiscard]] int64_t output_count() const { return std::ssize(outputs_); }
  [[nodiscard]] bool gives_bool() const { return file_.is_bool(outputs_.front()); }
  NetworkBuilder& builder() { return builder_; }
  Formulas formulas() { return Formulas(builder_); }

  [[nodiscard]] bool has_input(size_t place) const;
  [[nodiscard]] Operand input(size_t place) const;
  // For an operator that has no 8-bit arithmetic here.
  [[nodiscard]] Operand plain_input(size_t place) const;
  [[nodiscard]] std::vector<Operand> inputs() const;
  // Of a constant. An Operand would hold int64 as int32.
  [[nodiscard]] Tensor exact_values(size_t place) const;
  // As the file states them.
  [[nodiscard]] TensorInfo stated_input(size_t place) const;
  [[nodiscard]] TensorInfo stated_output() const { return stated_result().info; }
  [[nodiscard]] Operand stated_result() const { return file_.stated(outputs_.front()); }

  // The defaults, where the file has none.
  template <typename Options>
  [[nodiscard]] const Options& options() const {
    // A list of no fields, and then a table that points back to it.
    alignas(4) static constexpr std::array<uint8_t, 8> kEmpty{4, 0, 4, 0, 4, 0, 0, 0};
    const bool is_there = op_.options_type() == tflite::OptionsTraits<Options>::enum_value &&
                          op_.options() != nullptr;
    if (is_there) refuse_later_fields(Options::MiniReflectTypeTable()->num_elems);
    return *static_cast<const Options*>(is_there ? op_.options() : &kEmpty[4]);
  }

  // A layer whose output has the type and scale that the file states.
  Operand computing(Op op, const std::vector<Operand>& inputs);
  // A layer on the first input. The interpreter keeps its stored values, whatever scale the output
  // has.
  Operand moving(Op op);
  // Likewise. A real 0 is the output's zero point.
  Operand padded(const PadRequest& pad);

 private:
  void refuse_later_fields(size_t known) const;

  const TfliteFile& file_;
  NetworkBuilder& builder_;
  const TfliteOperands& operands_;
  const tflite::Operator& op_;
  const Dilation* dilation_;
  std::vector<int64_t> inputs_, outputs_;
  std::vector<Operand> results_;  // if it gave several
};

// Each gives its operator's first output.
using TfliteConversions = std::vector<std::pair<tflite::Code, Operand (*)(TfliteOperator&)>>;
TfliteConversions tflite_convolutions();
TfliteConversions tflite_matrix_products();
TfliteConversions tflite_maps();
TfliteConversions tflite_arithmetic();
TfliteConversions tflite_reductions();
TfliteConversions tflite_moves();
TfliteConversions tflite_slices();
TfliteConversions tflite_batch_moves();

// A FULLY_CONNECTED whose weights are computed.
Operand rows_times_computed(TfliteOperator& op, const Activation& clamp);

Activation fused_activation(tflite::Fused fused);

// What convolutions and pools share.
template <typename Request, typename Options>
Request windowed(const Options& options) {
  Request request;
  request.strides = per_axis({options.stride_y(), options.stride_x()}, 2, 1, "strides");
  if (options.padding() == tflite::PadKind::SAME) {
    request.padding.mode = PadMode::same;
  } else if (options.padding() != tflite::PadKind::VALID) {
    throw Unsupported("with this kind of padding");
  }
  if constexpr (requires { options.dilation_x(); }) {
    request.dilations = per_axis({options.dilation_y(), options.dilation_x()}, 2, 1, "dilations");
  }
  return request;
}

}  // namespace convrun
