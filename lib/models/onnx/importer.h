#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/network_builder.h"
#include "models/onnx/file.h"

namespace convrun {

// Walks an ONNX graph, and is what each operator's conversion sees of it.
//
// Two things are put off until a layer needs them. A transpose only changes Operand::order, so
// tensors stay channels-last between convolutions. A DequantizeLinear only marks its operand, so
// the next layer can take the 8-bit values.
class OnnxImporter {
 public:
  OnnxImporter(OnnxModel model, const ModelOptions& options);

  Network import() &&;

  [[nodiscard]] const OnnxNode& node() const { return model_.nodes[current_]; }
  [[nodiscard]] int64_t opset() const { return node().integer("opset", model_.opset); }
  NetworkBuilder& builder() { return builder_; }

  // Not if it is left out, or has no elements.
  [[nodiscard]] bool has(size_t place) const;
  [[nodiscard]] Operand input(size_t place) const;
  [[nodiscard]] std::vector<Operand> inputs() const;
  // The operand that the model means: floats, if it is dequantized.
  Operand real(const Operand& operand);
  // An input for a layer that only moves elements, which it can do before dequantizing.
  Operand movable(size_t place);
  Operand channels_last(const Operand& operand);
  // What older opsets have as an attribute, and newer ones as an input. Empty if it is neither.
  [[nodiscard]] std::vector<int64_t> integers(const std::string& attribute, size_t place) const;
  // A tensor whose values are known now.
  [[nodiscard]] std::optional<Operand> known(const std::string& name) const;

  // The only operator that takes the output so far, if there is just one. absorb() makes it a part
  // of the current one.
  [[nodiscard]] const OnnxNode* follower() const;
  void absorb();
  // The follower's one input that is not the output so far, if it is known.
  [[nodiscard]] std::optional<Operand> follower_partner() const;

  enum class Fusing { nothing, clamp, activation };
  // If all these inputs are dequantized and the output is quantized, perhaps after a clamp, this
  // absorbs that end and returns true. Only a convolution or an activation may `change_type`.
  bool absorb_quantize(const std::vector<Operand>& inputs, Fusing fusing, bool change_type,
                       Draft& draft);
  void absorb_activation(Fusing fusing, Draft& draft);
  // Makes the inputs those of an 8-bit layer if it can, and else of a float one.
  Draft prepare(std::vector<Operand>& inputs, Fusing fusing, bool change_type = false);

  // The type and scales that a QuantizeLinear or DequantizeLinear states.
  struct Scales {
    DType dtype = DType::uint8;
    std::vector<Quantization> list;
  };
  [[nodiscard]] Scales scales_of(const OnnxNode& node) const;

 private:
  [[nodiscard]] Operand operand_named(const std::string& name) const;
  [[nodiscard]] const std::string& output_so_far() const;
  [[nodiscard]] bool has_only_constants(const OnnxNode& node) const;
  void define(const OnnxTensor& tensor);
  void convert(size_t position);
  void convert_current();
  [[nodiscard]] TensorInfo guess_output(const std::string& name) const;

  OnnxModel model_;
  NetworkBuilder builder_;
  std::map<std::string, Operand> operands_;
  std::map<std::string, Operand> reals_;  // of the dequantized ones, once they were needed
  std::set<std::string> empty_, unusable_;
  std::map<std::string, std::vector<size_t>> users_;  // an output of the model is used by no node
  std::map<std::string, size_t> makers_;              // the operators' indices in the file
  std::vector<bool> is_done_;
  size_t current_ = 0;
  std::vector<size_t> absorbed_;
};

// The conversions. Each gives the current operator's output, or nothing if it is none of theirs.
std::optional<Operand> fold_constants(OnnxImporter& onnx);
std::optional<Operand> convert_convolution(OnnxImporter& onnx);
std::optional<Operand> convert_matrix_product(OnnxImporter& onnx);
std::optional<Operand> convert_quantization(OnnxImporter& onnx);
std::optional<Operand> convert_elementwise(OnnxImporter& onnx);
std::optional<Operand> convert_connector(OnnxImporter& onnx);

using OnnxConversions = std::map<std::string_view, Operand (*)(OnnxImporter&)>;
std::optional<Operand> convert_with(const OnnxConversions& conversions, OnnxImporter& onnx);

// What the conversions share.

// An operator that is one of convrun's activations, with parameters that are known.
std::optional<Json> activation_of(const OnnxImporter& onnx, const OnnxNode& node);
// A BatchNormalization as a factor and an offset for each channel, if its inputs are known.
std::optional<std::pair<Tensor, Tensor>> affine_of(const OnnxImporter& onnx, const OnnxNode& node);
// The scales and zero points of its channels, as floats that broadcast to it.
std::pair<Tensor, Tensor> channel_tensors(const Operand& operand);
// add, sub, mul or div, with operands of any order.
Operand combine(OnnxImporter& onnx, const std::string& op, std::vector<Operand> inputs,
                const Draft& draft = {});
// strides, dilations, pads and auto_pad.
void set_window(const OnnxNode& node, Draft& draft);

}  // namespace convrun
