#include "models/onnx/rewrites.h"

namespace convrun {
namespace {

constexpr size_t kNone = SIZE_MAX;

// Where a QLinear operator has its inputs. A scale follows its tensor, and a zero point its scale.
struct Form {
  std::string type;
  std::vector<size_t> tensors;
  size_t output_scale;
  size_t bias = kNone;
};

std::optional<Form> form_of(const OnnxNode& node) {
  static const std::map<std::string, Form> forms{
      {"QLinearConv", {"Conv", {0, 3}, 6, 8}},
      {"QLinearMatMul", {"MatMul", {0, 3}, 6}},
      {"com.microsoft.QGemm", {"Gemm", {0, 3}, 7, 6}},
      {"com.microsoft.QLinearAdd", {"Add", {0, 3}, 6}},
      {"com.microsoft.QLinearMul", {"Mul", {0, 3}, 6}},
      {"com.microsoft.QLinearConcat", {"Concat", {}, 0}},
      {"com.microsoft.QLinearSigmoid", {"Sigmoid", {0}, 3}},
      {"com.microsoft.QLinearLeakyRelu", {"LeakyRelu", {0}, 3}},
      {"com.microsoft.QLinearSoftmax", {"Softmax", {0}, 3}},
      {"com.microsoft.QLinearAveragePool", {"AveragePool", {0}, 3}},
      {"com.microsoft.QLinearGlobalAveragePool", {"GlobalAveragePool", {0}, 3}}};
  if (!forms.contains(node.type) || node.integer("channels_last", 0) != 0) return std::nullopt;
  Form form = forms.at(node.type);
  for (size_t place = 2; form.type == "Concat" && place < node.inputs.size(); place += 3) {
    form.tensors.push_back(place);
  }
  // A QGemm may give floats.
  if (node.input(form.output_scale).empty() || form.tensors.empty()) return std::nullopt;
  return form;
}

void spell_out(const OnnxNode& node, const Form& form, std::vector<OnnxNode>& nodes) {
  const size_t nodes_before = nodes.size();
  const auto inner_name = [&](size_t place) {
    return formatted("{}{}{}", nodes_before, kHiddenMark, place);
  };
  OnnxNode middle{node.index, form.type, {}, {inner_name(kNone)}, node.attributes};
  middle.attributes.erase("channels_last");
  if (form.type == "Softmax" && !node.has("axis")) middle.attributes["axis"].integers = {-1};
  const bool has_rows = form.type == "Conv" || node.integer("transB", 0) != 0;
  for (const size_t place : form.tensors) {
    OnnxNode& dequantize = nodes.emplace_back();
    dequantize.index = node.index;
    dequantize.type = "DequantizeLinear";
    dequantize.inputs = {node.input(place), node.input(place + 1), node.input(place + 2)};
    dequantize.outputs = {inner_name(place)};
    dequantize.attributes["axis"].integers = {has_rows || place == 0 ? 0 : -1};
    middle.inputs.push_back(inner_name(place));
  }
  if (form.bias != kNone) middle.inputs.push_back(node.input(form.bias));
  nodes.push_back(middle);
  OnnxNode quantize{
      node.index,
      "QuantizeLinear",
      {inner_name(kNone), node.input(form.output_scale), node.input(form.output_scale + 1)},
      node.outputs,
      {}};
  nodes.push_back(quantize);
}

}  // namespace

void expand_quantized_operators(OnnxModel& model) {
  std::vector<OnnxNode> nodes;
  for (OnnxNode& node : model.nodes) {
    for (const char* type : {"QuantizeLinear", "DequantizeLinear", "Gelu"}) {
      if (node.type == std::string("com.microsoft.") + type) node.type = type;
    }
    if (const std::optional<Form> form = form_of(node)) {
      spell_out(node, *form, nodes);
    } else {
      nodes.push_back(std::move(node));
    }
  }
  model.nodes = std::move(nodes);
}

}  // namespace convrun
