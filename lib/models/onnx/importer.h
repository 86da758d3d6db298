#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/formulas.h"
#include "models/model_part.h"
#include "models/onnx/file.h"
#include "ops/geometry.h"

namespace convrun {

enum class Fusing { nothing, clamp, activation };

// What a layer takes from the operators after its own.
struct Ending {
  Activation activation;
  Request output;
  bool is_lowered = false;  // as in Operand
};

// Walks an ONNX graph, and is what each operator's conversion sees of it.
//
// Two things are put off until a layer needs them. A transpose only changes Operand::order, so
// tensors stay channels-last between convolutions. A DequantizeLinear only marks its operand, so
// the next layer can take the 8-bit values.
class OnnxImporter {
 public:
  OnnxImporter(OnnxModel model, ModelPart part, const ModelOptions& options);

  Network import() &&;

  [[nodiscard]] const OnnxNode& node() const { return model_.nodes[current_]; }
  [[nodiscard]] int64_t opset() const { return node().integer("opset", model_.opset); }
  NetworkBuilder& builder() { return builder_; }
  Formulas formulas() { return Formulas(builder_); }
  // For a conversion whose operator has several outputs. It returns the first.
  Operand give(std::vector<Operand> outputs);

  // Not if it is left out, or has no elements.
  [[nodiscard]] bool has(size_t place) const;
  [[nodiscard]] Operand input(size_t place) const;
  [[nodiscard]] std::vector<Operand> inputs() const;
  // The operand that the model means: floats, if it is dequantized.
  Operand real(const Operand& operand);
  Operand real(size_t place) { return real(input(place)); }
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

  // If all these inputs are dequantized and the output is quantized, perhaps after a clamp, this
  // absorbs that end and returns true. Only a convolution or an activation may `change_type`.
  bool absorb_quantize(const std::vector<Operand>& inputs, Fusing fusing, bool change_type,
                       Ending& ending, DTypeTest takes = is_8bit);
  // The identity, if it absorbs none.
  Activation absorb_activation(Fusing fusing);
  // Makes the inputs those of an 8-bit layer if it can, and else of a float one.
  Ending prepare(std::vector<Operand>& inputs, Fusing fusing, bool change_type = false);

  // The type and scales that a QuantizeLinear or DequantizeLinear states.
  struct Scales {
    DType dtype = DType::uint8;
    std::vector<Quantization> list;
    DType real_dtype = DType::float32;
    bool is_lowered = false;  // as in Operand
  };
  [[nodiscard]] Scales scales_of(const OnnxNode& node) const;

 private:
  static constexpr size_t kModelOutput = SIZE_MAX;  // among the users

  [[nodiscard]] Operand operand_named(const std::string& name) const;
  [[nodiscard]] const std::string& output_so_far() const;
  [[nodiscard]] bool has_only_constants(const OnnxNode& node) const;
  [[nodiscard]] bool reads_a_guess() const;
  // Empty if its conversion follows them all.
  [[nodiscard]] static std::string unknown_attribute(const OnnxNode& node);
  void define(const OnnxTensor& tensor);
  void define(const std::string& name, Operand output);
  void feed();
  void add_output(const ModelPart::End& end);
  void convert(size_t position);
  void convert_current();
  [[nodiscard]] TensorInfo guess_output(const std::string& name) const;

  OnnxModel model_;
  ModelPart part_;
  NetworkBuilder builder_;
  std::map<std::string, Operand> operands_;
  std::map<std::string, Operand> reals_;  // of the dequantized ones, once they were needed
  std::set<std::string> empty_, unusable_, uint16_;
  std::map<std::string, std::vector<size_t>> users_;  // an output of the model is used by no node
  std::map<std::string, size_t> makers_;              // the operators' indices in the file
  std::vector<bool> is_done_;
  size_t current_ = 0;
  std::vector<size_t> absorbed_;
  std::vector<Operand> outputs_;  // of the current operator, if it gave several
};

struct OnnxConversion {
  std::string_view type;
  Operand (*convert)(OnnxImporter&);  // gives the current operator's first output
  // Those that it follows, or that change nothing, with spaces between. Any other is refused.
  std::string_view attributes = {};
};
using OnnxConversions = std::vector<OnnxConversion>;
OnnxConversions onnx_convolutions();
OnnxConversions onnx_matrix_products();
OnnxConversions onnx_quantizations();
OnnxConversions onnx_maps();
OnnxConversions onnx_arithmetic();
OnnxConversions onnx_norms();
OnnxConversions onnx_constants();
OnnxConversions onnx_reductions();
OnnxConversions onnx_moves();
OnnxConversions onnx_resizes();
OnnxConversions onnx_slices();
// Nothing, unless the current operator is arithmetic on constants.
std::optional<Operand> fold_constants(OnnxImporter& onnx);

Operand einsum(OnnxImporter& onnx);

// What the conversions share.

inline constexpr float kDefaultEpsilon = 1e-5F;

// The output of an operator that gives a list of nothing, as those on shapes may.
Operand no_elements();
// An operator that is one of convrun's activations, with parameters that are known.
std::optional<Activation> activation_of(const OnnxImporter& onnx, const OnnxNode& node);
// The current operator, as that activation of its first input.
Operand activated(OnnxImporter& onnx, const Activation& activation);
// Whether it holds integers that stand for themselves.
inline bool is_plain_integer(const Operand& operand) {
  return !is_float(operand.info.dtype) && !operand.is_dequantized;
}
inline bool is_wide_integer(const Operand& operand) {
  return is_plain_integer(operand) && !is_8bit(operand.info.dtype);
}
// A BatchNormalization as a factor and an offset for each channel, unless it trains or its inputs
// are computed.
std::optional<std::pair<Tensor, Tensor>> affine_of(const OnnxImporter& onnx, const OnnxNode& node);
// With operands of any order.
Operand combine(OnnxImporter& onnx, Arithmetic arithmetic, std::vector<Operand> inputs,
                const Ending& ending = {});
// The places in a list of per-axis parameters: `axes`, or else all of them.
std::vector<size_t> listed_axes(const std::vector<int64_t>& axes, size_t rank);
void require_spatial(const Operand& input);
// From strides, dilations, pads and auto_pad.
Padding padding_of(const OnnxNode& node, size_t rank);
template <typename Windowed>
void set_window(const OnnxNode& node, size_t rank, Windowed& request) {
  request.strides = per_axis(node.attribute("strides").integers, rank, 1, "strides");
  request.dilations = per_axis(node.attribute("dilations").integers, rank, 1, "dilations");
  request.padding = padding_of(node, rank);
}

}  // namespace convrun
