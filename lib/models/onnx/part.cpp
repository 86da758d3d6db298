#include <algorithm>

#include "models/onnx/rewrites.h"

namespace convrun {
namespace {

ModelOutline outline_of(const OnnxModel& model) {
  ModelOutline outline{{}, {}, model.outputs, {}};
  const auto add_name = [&](const std::string& name) {
    if (!name.empty() && name.find(kHiddenMark) == std::string::npos) outline.keys[name] = name;
  };
  for (const OnnxValue& input : model.inputs) add_name(outline.inputs.emplace_back(input.name));
  for (const OnnxTensor& tensor : model.initializers) add_name(tensor.name);
  for (const OnnxNode& node : model.nodes) {
    outline.operators.push_back({node.index, node.inputs, node.outputs});
    std::ranges::copy(node.captured, std::back_inserter(outline.operators.back().inputs));
    std::ranges::for_each(node.outputs, add_name);
  }
  return outline;
}

// Few files state their inner tensors, so the user's file may have to say all.
OnnxValue inner_value(const OnnxModel& model, const std::string& name) {
  OnnxValue value;
  const auto constant = std::ranges::find(model.initializers, name, &OnnxTensor::name);
  if (constant != model.initializers.end() && !constant->data.empty()) {
    value.info = {constant->data.dtype(), constant->data.shape(), {}};
    value.is_uint16 = constant->is_uint16;
  } else if (model.stated.contains(name)) {
    value = model.stated.at(name);
  } else {
    value.has_rank = value.has_dtype = false;
  }
  value.name = name;
  value.is_inner = true;
  return value;
}

}  // namespace

ModelPart cut_out_part(OnnxModel& model, const ModelOptions& options) {
  ModelPart part = choose_part(outline_of(model), options);
  if (!part.is_cut) return part;
  for (OnnxValue& input : model.inputs) input.is_needed = part.needed_tensors.contains(input.name);
  for (const auto& input : part.inner_inputs) {
    const std::string& name = input.first;
    model.inputs.push_back(inner_value(model, name));
    std::erase_if(model.initializers,
                  [&](const OnnxTensor& tensor) { return tensor.name == name; });
    for (OnnxNode& node : model.nodes) std::ranges::replace(node.outputs, name, name + kHiddenMark);
  }
  for (const ModelPart::End& end : part.ends) {
    if (end.layer.empty()) model.outputs.push_back(end.key);
  }
  return part;
}

}  // namespace convrun
