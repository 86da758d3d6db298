#include "models/tflite/operator.h"

#include <cstring>

namespace convrun {
namespace {

auto all_conversions() {
  std::map<tflite::Code, Operand (*)(TfliteOperator&)> all;
  for (const auto family :
       {tflite_convolutions, tflite_matrix_products, tflite_maps, tflite_arithmetic,
        tflite_reductions, tflite_moves, tflite_slices, tflite_batch_moves}) {
    for (const auto& conversion : family()) all.insert(conversion);
  }
  return all;
}

}  // namespace

TfliteOperator::TfliteOperator(const TfliteFile& file, NetworkBuilder& builder,
                               const TfliteOperands& operands, const tflite::Operator& op,
                               const Dilation* dilation)
    : file_(file),
      builder_(builder),
      operands_(operands),
      op_(op),
      dilation_(dilation),
      inputs_(list_of(op.inputs())),
      outputs_(list_of(op.outputs())) {
  if (dilation == nullptr) return;
  inputs_.front() = dilation->input;
  outputs_.front() = dilation->output;
}

std::vector<Operand> TfliteOperator::convert() {
  static const auto conversions = all_conversions();
  if (!conversions.contains(code()) || outputs_.empty()) throw Unsupported();
  for (const int64_t output : outputs_) {
    if (const std::string obstacle = file_.obstacle(output); !obstacle.empty())
      throw Unsupported(obstacle);
  }
  if (code() != tflite::Code::QUANTIZE && code() != tflite::Code::DENSIFY &&
      !stated_result().channels.empty())
    throw Unsupported("whose output has a scale for each channel");
  const Operand first = conversions.at(code())(*this);
  if (results_.empty()) results_ = {first};
  if (results_.size() != outputs_.size()) throw Unsupported();
  return results_;
}

Operand TfliteOperator::give(std::vector<Operand> outputs) {
  results_ = std::move(outputs);
  return results_.front();
}

// A table's list of fields starts with two sizes.
void TfliteOperator::refuse_later_fields(size_t known) const {
  const auto* table = static_cast<const flatbuffers::Table*>(op_.options());
  const size_t count = flatbuffers::ReadScalar<uint16_t>(table->GetVTable()) / sizeof(uint16_t);
  for (size_t slot = known + 2; slot < count; ++slot) {
    if (table->CheckField(slot * sizeof(uint16_t)))
      throw Unsupported(formatted("with an unknown option, field {} of its table", slot - 2));
  }
}

std::vector<int64_t> TfliteOperator::custom_options() const {
  const flatbuffers::Vector<uint8_t>* bytes = op_.custom_options();
  std::vector<int32_t> words(bytes == nullptr ? 0 : bytes->size() / sizeof(int32_t));
  if (!words.empty()) std::memcpy(words.data(), bytes->data(), words.size() * sizeof(int32_t));
  return {words.begin(), words.end()};
}

bool TfliteOperator::has_input(size_t place) const {
  return place < inputs_.size() && inputs_[place] >= 0;
}

Operand TfliteOperator::input(size_t place) const {
  if (!has_input(place)) throw damaged(formatted("input {} is missing", place));
  if (const std::string obstacle = file_.obstacle(inputs_[place]); !obstacle.empty()) {
    throw Unsupported(obstacle);
  }
  if (const auto found = operands_.find(inputs_[place]); found != operands_.end()) {
    return found->second;
  }
  Operand constant = file_.stated(inputs_[place]);
  if (constant.is_known()) return constant;
  throw damaged(formatted("tensor \"{}\" has no data, and no operator gives it", constant.name));
}

Tensor TfliteOperator::exact_values(size_t place) const {
  const Tensor values = input(place).values();
  const Tensor longs = file_.long_values(inputs_[place]);
  return longs.empty() ? values : longs;
}

std::vector<Operand> TfliteOperator::inputs() const {
  std::vector<Operand> operands;
  for (size_t place = 0; place < inputs_.size(); ++place) operands.push_back(input(place));
  return operands;
}

TensorInfo TfliteOperator::stated_input(size_t place) const {
  return file_.stated(inputs_.at(place)).info;
}

Operand TfliteOperator::computing(Op op, const std::vector<Operand>& inputs) {
  const TensorInfo output = stated_output();
  const bool converts = code() == tflite::Code::QUANTIZE || code() == tflite::Code::DEQUANTIZE;
  if (!converts && !holds_reals(output.dtype)) {
    throw Unsupported(formatted("on {}", name_of(output.dtype)));
  }
  return builder_.add(std::move(op), inputs, stored_as(output.dtype, output.quantization));
}

Operand TfliteOperator::plain_input(size_t place) const {
  Operand operand = input(place);
  if (operand.info.quantization.has_scale() || !operand.channels.empty()) {
    throw Unsupported("on quantized tensors");
  }
  return operand;
}

Operand TfliteOperator::moving(Op op) { return builder_.add(std::move(op), {input(0)}); }

Operand TfliteOperator::padded(const PadRequest& pad) {
  Operand source = input(0);
  const Quantization output = stated_output().quantization;
  if (is_quantized(source.info.dtype) && output.has_scale()) source.info.quantization = output;
  return builder_.add(pad_op(pad), {source});
}

Activation fused_activation(tflite::Fused fused) {
  switch (fused) {
    case tflite::Fused::NONE: return {};
    case tflite::Fused::RELU: return Activation::of(Function::relu);
    case tflite::Fused::RELU_N1_TO_1: return Activation::of(Function::clip, -1, 1);
    case tflite::Fused::RELU6: return Activation::of(Function::relu6);
  }
  throw Unsupported("with a fused activation that is no clamp");
}

}  // namespace convrun
