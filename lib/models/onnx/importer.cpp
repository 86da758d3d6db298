#include "models/onnx/importer.h"

#include <algorithm>

#include "models/onnx/rewrites.h"

namespace convrun {
namespace {

const OnnxConversion* conversion_of(std::string_view type) {
  static const auto all = [] {
    std::map<std::string_view, OnnxConversion> by_type;
    for (const auto family :
         {onnx_convolutions, onnx_matrix_products, onnx_quantizations, onnx_maps, onnx_reductions,
          onnx_moves, onnx_resizes, onnx_arithmetic, onnx_norms, onnx_constants, onnx_slices}) {
      for (const OnnxConversion& conversion : family()) by_type[conversion.type] = conversion;
    }
    return by_type;
  }();
  return all.contains(type) ? &all.at(type) : nullptr;
}

}  // namespace

OnnxImporter::OnnxImporter(OnnxModel model, ModelPart part, const ModelOptions& options)
    : model_(std::move(model)),
      part_(std::move(part)),
      builder_(options, Rounding::onnx),
      is_done_(model_.nodes.size()) {
  for (const OnnxTensor& tensor : model_.initializers) define(tensor);
  model_.initializers.clear();
  for (size_t position = 0; position < model_.nodes.size(); ++position) {
    const OnnxNode& node = model_.nodes[position];
    for (const std::string& name : node.inputs) users_[name].push_back(position);
    for (const std::string& name : node.outputs) {
      if (name.empty() || (makers_.emplace(name, node.index).second && !operands_.contains(name))) {
        continue;
      }
      throw damaged(formatted("two tensors are named \"{}\"", name));
    }
  }
  for (const std::string& name : model_.outputs) users_[name].push_back(kModelOutput);
}

void OnnxImporter::feed() {
  for (OnnxValue& input : model_.inputs) {
    if (!input.is_empty) continue;
    empty_.insert(input.name);
    input.is_needed = false;
  }
  const std::vector<DeclaredInput> declared(model_.inputs.begin(), model_.inputs.end());
  std::erase_if(model_.inputs, [](const OnnxValue& input) { return !input.is_needed; });
  for (Operand& fed : builder_.feed(declared, /*channels_first=*/true)) {
    const OnnxValue& input = model_.inputs[fed.index];
    if (fed.is_known() && input.holds_sizes) fed.origin = Origin::constant;
    if (input.is_uint16) uint16_.insert(fed.name);
    if (input.is_usable) {
      operands_[fed.name] = fed;
    } else {
      unusable_.insert(fed.name);
    }
  }
}

void OnnxImporter::add_output(const ModelPart::End& end) {
  if (!end.layer.empty() && builder_.end_at(end.layer)) return;
  builder_.set_operator(makers_[end.key]);
  try {
    if (end.layer.empty()) return builder_.add_output(real(operand_named(end.key)));
    // A layer that was put off until it is needed.
    if (operands_.contains(end.key)) {
      const Operand output = real(operands_.at(end.key));
      builder_.arranged(output, plain_order(output.rank()));
    }
  } catch (const Unsupported& unsupported) {
    throw Error(
        formatted("convrun does not support the output \"{}\", {}", end.key, unsupported.detail()),
        "Name others with --until.");
  } catch (const Error& error) {
    throw error.in(formatted("output \"{}\"", end.key));
  }
  if (!builder_.end_at(end.layer)) builder_.miss_layer(end.layer);
}

Network OnnxImporter::import() && {
  feed();
  // Constants come first, since an operator looks at those of the operators that it absorbs.
  for (size_t position = 0; position < model_.nodes.size(); ++position) {
    if (has_only_constants(model_.nodes[position])) convert(position);
  }
  for (size_t position = 0; position < model_.nodes.size(); ++position) {
    if (part_.needs_operator[position]) convert(position);
  }
  for (const ModelPart::End& end : part_.ends) add_output(end);
  Network network = std::move(builder_).finish();
  network.files_read.insert(network.files_read.end(), model_.data_files.begin(),
                            model_.data_files.end());
  return network;
}

void OnnxImporter::define(const OnnxTensor& tensor) {
  if (tensor.is_uint16) uint16_.insert(tensor.name);
  if (tensor.data.empty()) {
    (tensor.is_usable ? empty_ : unusable_).insert(tensor.name);
    return;
  }
  operands_[tensor.name] = Operand::of(tensor.data);
  operands_[tensor.name].name = tensor.name;
}

bool OnnxImporter::has_only_constants(const OnnxNode& node) const {
  return std::ranges::all_of(node.inputs, [&](const std::string& name) {
    return name.empty() || empty_.contains(name) ||
           (operands_.contains(name) && operands_.at(name).is_constant());
  });
}

void OnnxImporter::convert(size_t position) {
  if (is_done_[position]) return;
  is_done_[position] = true;
  current_ = position;
  absorbed_.clear();
  outputs_.clear();
  if (!part_.needs_operator[position]) {
    try {
      convert_current();
    } catch (const Error&) {
      // Past the end, a constant only serves an operator that the last one may absorb.
    }
    return;
  }
  if (builder_.convert(node().index, node().type, reads_a_guess(), [&] { convert_current(); }))
    return;
  for (const std::string& name : node().outputs) {
    operands_[name] = builder_.skipped_output(name, guess_output(name), /*is_stated=*/false);
  }
}

std::string OnnxImporter::unknown_attribute(const OnnxNode& node) {
  const OnnxConversion* conversion = conversion_of(node.type);
  if (conversion == nullptr) return {};
  std::vector<std::string> known = split(conversion->attributes, ' ');
  known.emplace_back("consumed_inputs");  // a hint on memory, in the first opsets
  for (const auto& entry : node.attributes) {
    if (std::ranges::count(known, entry.first) == 0) return entry.first;
  }
  return {};
}

void OnnxImporter::convert_current() {
  const OnnxConversion* conversion = conversion_of(node().type);
  if (conversion == nullptr) throw Unsupported();
  if (const std::string name = unknown_attribute(node()); !name.empty()) {
    throw Unsupported(formatted("with the attribute \"{}\"", name));
  }
  if (node().type == "Constant" && node().has("value")) {
    OnnxTensor tensor = node().attribute("value").tensor;
    tensor.name = node().outputs.front();
    define(tensor);
    return;
  }
  const std::optional<Operand> folded = fold_constants(*this);
  const Operand first = folded ? *folded : conversion->convert(*this);
  if (outputs_.empty()) outputs_ = {first};
  for (size_t place = outputs_.size(); place < node().outputs.size(); ++place) {
    const std::string& name = node().outputs[place];
    if (!name.empty() && users_.contains(name)) throw Unsupported("with a second output");
  }
  for (size_t place = 0; place < std::min(outputs_.size(), node().outputs.size()); ++place) {
    define(place == 0 ? output_so_far() : node().outputs[place], outputs_[place]);
  }
  for (const size_t position : absorbed_) is_done_[position] = true;
}

Operand OnnxImporter::give(std::vector<Operand> outputs) {
  outputs_ = std::move(outputs);
  return outputs_.front();
}

void OnnxImporter::define(const std::string& name, Operand output) {
  if (output.info.shape == Shape{0}) {
    empty_.insert(name);
    return;
  }
  // A constant that was computed from a guess is one too.
  output.is_guess = output.is_guess || reads_a_guess();
  builder_.name(output, name);
  operands_[name] = output;
}

bool OnnxImporter::reads_a_guess() const {
  return std::ranges::any_of(node().inputs, [&](const std::string& name) {
    return operands_.contains(name) && operands_.at(name).is_guess;
  });
}

// What the file states, and for the rest what the operator's first computed input has.
TensorInfo OnnxImporter::guess_output(const std::string& name) const {
  TensorInfo guess{DType::float32, {1}, {}};
  for (const std::string& source : node().inputs) {
    if (!operands_.contains(source) || operands_.at(source).is_constant()) continue;
    const Operand& first = operands_.at(source);
    guess = {first.is_dequantized ? DType::float32 : first.info.dtype, first.shape(), {}};
    break;
  }
  if (!model_.stated.contains(name) || !model_.stated.at(name).has_rank) return guess;
  TensorInfo stated = model_.stated.at(name).info;
  for (size_t axis = 0; axis < stated.shape.size(); ++axis) {
    if (stated.shape[axis] != kDynamic) continue;
    stated.shape[axis] = stated.shape.size() == guess.shape.size() ? guess.shape[axis] : 1;
  }
  return stated;
}

Network read_onnx(const Path& path, const ModelOptions& options) {
  OnnxModel model = read_onnx_file(path);
  inline_functions(model);
  sort_nodes(model);
  mark_uint8_pools(model);
  expand_quantized_operators(model);
  ModelPart part = cut_out_part(model, options);
  merge_doubled_pairs(model);
  return OnnxImporter(std::move(model), std::move(part), options).import();
}

}  // namespace convrun
