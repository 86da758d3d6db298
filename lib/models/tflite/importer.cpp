// Walks a .tflite file's graph.

#include <algorithm>
#include <set>

#include "models/tflite/operator.h"

namespace convrun {
namespace {

void add_operator(const TfliteFile& file, size_t index, const Dilation* dilation,
                  NetworkBuilder& builder, TfliteOperands& operands) {
  const tflite::Operator& op = *file.graph().operators()->Get(index);
  TfliteOperator converted(file, builder, operands, op, dilation);
  const std::vector<int64_t>& outputs = converted.output_tensors();
  const bool has_guess = std::ranges::any_of(converted.input_tensors(), [&](int64_t tensor) {
    return operands.contains(tensor) && operands.at(tensor).is_guess;
  });
  const bool is_converted = builder.convert(index, file.name_of(op), has_guess, [&] {
    std::vector<Operand> results = converted.convert();
    for (size_t place = 0; place < outputs.size(); ++place) {
      Operand& result = results[place];
      const Operand stated = file.stated(outputs[place]);
      if (is_8bit(result.info.dtype) && stated.info.quantization.has_scale()) {
        result.info.quantization = stated.info.quantization;
      }
      builder.name(result, stated.name);
      operands[outputs[place]] = result;
    }
  });
  if (is_converted) return;
  for (const int64_t output : outputs)
    operands[output] = builder.stand_in(file.stated(output).info);
}

}  // namespace

Network read_tflite(const Path& path, const ModelOptions& options) {
  const TfliteFile file(path);
  NetworkBuilder builder(options, Rounding::tflite);
  const std::vector<int64_t> inputs = list_of(file.graph().inputs());
  std::vector<DeclaredInput> declared;
  declared.reserve(inputs.size());
  for (const int64_t tensor : inputs) declared.push_back(file.declared(tensor));
  TfliteOperands operands;
  for (const Operand& fed : builder.feed(declared, /*channels_first=*/false)) {
    operands[inputs[fed.index]] = fed;
  }

  const std::map<size_t, Dilation> dilations = find_dilations(file);
  std::set<size_t> absorbed;
  for (const auto& entry : dilations) absorbed.insert({entry.second.before, entry.second.after});
  for (size_t index = 0; index < file.graph().operators()->size(); ++index) {
    if (absorbed.contains(index)) continue;
    const Dilation* dilation = dilations.contains(index) ? &dilations.at(index) : nullptr;
    add_operator(file, index, dilation, builder, operands);
  }
  bool is_first = true;
  for (const int64_t output : list_of(file.graph().outputs())) {
    const Operand operand = operands.contains(output) ? operands.at(output) : file.stated(output);
    if (operand.is_constant() && !operand.is_known()) {
      throw damaged(formatted("no operator gives its output \"{}\"", operand.name));
    }
    builder.add_output(operand, std::exchange(is_first, false));
  }
  return std::move(builder).finish();
}

}  // namespace convrun
