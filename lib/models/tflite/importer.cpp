// Walks a .tflite file's graph.

#include <algorithm>
#include <set>

#include "models/model_part.h"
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
      if (is_quantized(result.info.dtype) && stated.info.quantization.has_scale()) {
        result.info.quantization = stated.info.quantization;
      }
      builder.name(result, stated.name);
      operands.emplace(outputs[place], result);
    }
  });
  if (is_converted) return;
  for (const int64_t output : outputs)
    operands.emplace(output, builder.skipped_output(file.name_of(output), file.stated(output).info,
                                                    /*is_stated=*/true));
}

// A tensor's key is its index.
std::vector<std::string> keys_of(const flatbuffers::Vector<int32_t>* tensors) {
  std::vector<std::string> keys;
  for (const int64_t tensor : list_of(tensors)) keys.push_back(std::to_string(tensor));
  return keys;
}

ModelOutline outline_of(const TfliteFile& file) {
  const tflite::Subgraph& graph = file.graph();
  ModelOutline outline{{}, keys_of(graph.inputs()), keys_of(graph.outputs()), {}};
  for (const tflite::Operator* op : *graph.operators()) {
    outline.operators.push_back(
        {outline.operators.size(), keys_of(op->inputs()), keys_of(op->outputs())});
  }
  // Of tensors with one name, an input has it first.
  for (const auto* ends : {graph.inputs(), graph.outputs()}) {
    for (const int64_t tensor : list_of(ends)) {
      outline.keys.emplace(file.name_of(tensor), std::to_string(tensor));
      outline.keys.emplace(file.alias_of(tensor), std::to_string(tensor));
    }
  }
  for (int64_t tensor = 0; graph.tensors() != nullptr && tensor < graph.tensors()->size();
       ++tensor) {
    outline.keys.emplace(file.name_of(tensor), std::to_string(tensor));
  }
  outline.keys.erase("");
  return outline;
}

TfliteOperands fed_operands(const TfliteFile& file, const ModelPart& part,
                            NetworkBuilder& builder) {
  std::vector<DeclaredInput> declared;
  std::vector<int64_t> needed;
  const auto declare = [&](int64_t tensor) -> DeclaredInput& {
    DeclaredInput& input = declared.emplace_back(file.declared(tensor));
    input.is_needed = !part.is_cut || part.needed_tensors.contains(std::to_string(tensor));
    if (input.is_needed) needed.push_back(tensor);
    return input;
  };
  for (const int64_t tensor : list_of(file.graph().inputs())) declare(tensor);
  for (const auto& named : part.inner_inputs) {
    DeclaredInput& input = declare(std::stoll(named.second));
    input.is_inner = true;
    // The interpreter works inner shapes out, so a file need not state them.
    input.has_rank = !input.info.shape.empty() && input.info.shape != Shape{1};
  }
  TfliteOperands operands;
  for (Operand& fed : builder.feed(declared, /*channels_first=*/false)) {
    const Operand stated = file.stated(needed[fed.index]);
    if (!stated.channels.empty()) {
      fed.set_quantization(stated.channels, static_cast<int64_t>(stated.channel_axis));
    }
    operands[needed[fed.index]] = fed;
  }
  return operands;
}

void add_operators(const TfliteFile& file, const ModelPart& part, NetworkBuilder& builder,
                   TfliteOperands& operands) {
  std::vector<int64_t> kept;
  for (const ModelPart::End& end : part.ends) {
    if (end.layer.empty()) kept.push_back(std::stoll(end.key));
  }
  for (const auto& fed : operands) kept.push_back(fed.first);
  const std::map<size_t, Dilation> dilations = find_dilations(file, kept);
  std::set<size_t> absorbed;
  for (const auto& entry : dilations) absorbed.insert({entry.second.before, entry.second.after});
  for (size_t index = 0; index < part.needs_operator.size(); ++index) {
    if (absorbed.contains(index) || !part.needs_operator[index]) continue;
    const Dilation* dilation = dilations.contains(index) ? &dilations.at(index) : nullptr;
    add_operator(file, index, dilation, builder, operands);
  }
}

}  // namespace

Network read_tflite(const Path& path, const ModelOptions& options) {
  const TfliteFile file(path);
  const ModelPart part = choose_part(outline_of(file), options);
  NetworkBuilder builder(options, Rounding::tflite);
  TfliteOperands operands = fed_operands(file, part, builder);
  add_operators(file, part, builder, operands);
  for (const ModelPart::End& end : part.ends) {
    if (!end.layer.empty()) {
      if (!builder.end_at(end.layer)) builder.miss_layer(end.layer);
      continue;
    }
    const int64_t output = std::stoll(end.key);
    const Operand operand = operands.contains(output) ? operands.at(output) : file.stated(output);
    if (operand.is_constant() && !operand.is_known()) {
      throw damaged(formatted("no operator gives its output \"{}\"", operand.name));
    }
    builder.add_output(operand, file.alias_of(output));
  }
  return std::move(builder).finish();
}

}  // namespace convrun
