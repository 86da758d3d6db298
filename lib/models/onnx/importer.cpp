#include "models/onnx/importer.h"

#include <algorithm>

#include "models/constants.h"

namespace convrun {
namespace {

constexpr size_t kModelOutput = SIZE_MAX;

bool is_clamp(const Json& activation) {
  return Activation::of(kFunctionNames.parse(activation["type"].get<std::string>())).is_clamp();
}

}  // namespace

OnnxImporter::OnnxImporter(OnnxModel model, const ModelOptions& options)
    : model_(std::move(model)), builder_(options, Rounding::onnx), is_done_(model_.nodes.size()) {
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

Network OnnxImporter::import() && {
  const std::vector<DeclaredInput> declared(model_.inputs.begin(), model_.inputs.end());
  for (Operand& fed : builder_.feed(declared, /*channels_first=*/true)) {
    if (fed.is_known() && model_.inputs[fed.index].holds_sizes) fed.origin = Origin::constant;
    operands_[fed.name] = fed;
  }
  // Constants come first, since an operator looks at those of the operators that it absorbs.
  for (size_t position = 0; position < model_.nodes.size(); ++position) {
    if (has_only_constants(model_.nodes[position])) convert(position);
  }
  for (size_t position = 0; position < model_.nodes.size(); ++position) convert(position);

  for (const std::string& name : model_.outputs) {
    builder_.set_operator(makers_[name]);
    try {
      builder_.add_output(real(operand_named(name)), name == model_.outputs.front());
    } catch (const Error& error) {
      throw error.in(formatted("output \"{}\"", name));
    }
  }
  Network network = std::move(builder_).finish();
  network.files_read.insert(network.files_read.end(), model_.data_files.begin(),
                            model_.data_files.end());
  return network;
}

void OnnxImporter::define(const OnnxTensor& tensor) {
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
  const bool has_guess = std::ranges::any_of(node().inputs, [&](const std::string& name) {
    return operands_.contains(name) && operands_.at(name).is_guess;
  });
  if (builder_.convert(node().index, node().type, has_guess, [&] { convert_current(); })) return;
  for (const std::string& name : node().outputs) {
    operands_[name] = builder_.stand_in(guess_output(name));
  }
}

void OnnxImporter::convert_current() {
  if (node().type == "Constant" && node().has("value")) {
    OnnxTensor tensor = node().attribute("value").tensor;
    tensor.name = node().outputs.front();
    define(tensor);
    return;
  }
  std::optional<Operand> output;
  for (const auto conversion : {fold_constants, convert_convolution, convert_matrix_product,
                                convert_quantization, convert_elementwise, convert_connector}) {
    if (!output) output = conversion(*this);
  }
  if (!output) throw Unsupported();
  for (size_t place = 1; place < node().outputs.size(); ++place) {
    const std::string& name = node().outputs[place];
    if (!name.empty() && users_.contains(name)) throw Unsupported("with a second output");
  }
  // A constant that was computed from a guess is one too.
  for (const std::string& name : node().inputs) {
    if (operands_.contains(name) && operands_.at(name).is_guess) output->is_guess = true;
  }
  const std::string& name = output_so_far();
  if (output->info.shape == Shape{0}) {
    empty_.insert(name);
    return;
  }
  builder_.name(*output, name);
  operands_[name] = *output;
  for (const size_t position : absorbed_) is_done_[position] = true;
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

Operand OnnxImporter::operand_named(const std::string& name) const {
  if (operands_.contains(name)) return operands_.at(name);
  if (unusable_.contains(name)) throw Unsupported("on this type of tensor");
  if (empty_.contains(name)) throw Unsupported("on an empty tensor");
  throw damaged(name.empty() ? "an input is missing"
                             : formatted("nothing before it gives the tensor \"{}\"", name));
}

bool OnnxImporter::has(size_t place) const {
  return !node().input(place).empty() && !empty_.contains(node().input(place));
}

Operand OnnxImporter::input(size_t place) const { return operand_named(node().input(place)); }

std::vector<Operand> OnnxImporter::inputs() const {
  std::vector<Operand> operands;
  for (size_t place = 0; place < node().inputs.size(); ++place) {
    if (has(place)) operands.push_back(input(place));
  }
  if (operands.empty()) throw damaged("it has no input");
  return operands;
}

Operand OnnxImporter::real(const Operand& operand) {
  Operand result = operand;
  result.is_dequantized = false;
  result.channels.clear();
  // Plain integers stand for themselves.
  if (is_8bit(operand.info.dtype) && (!operand.is_dequantized || !operand.channels.empty())) {
    result.info.quantization = {1, 0};
  }
  if (!operand.is_dequantized) return result;
  if (operand.is_constant()) return Operand::of(operand.real_values());
  if (reals_.contains(operand.name)) return reals_.at(operand.name);

  const auto maker = makers_.find(operand.name);
  const size_t previous =
      builder_.set_operator(maker == makers_.end() ? node().index : maker->second);
  result = builder_.add("dequantize", {result});
  if (!operand.channels.empty()) {
    const auto [scales, zero_points] = channel_tensors(operand);
    result = combine(*this, "sub", {result, Operand::of(zero_points)});
    result = combine(*this, "mul", {result, Operand::of(scales)});
  }
  builder_.set_operator(previous);
  builder_.name(result, operand.name);
  if (!operand.name.empty()) reals_[operand.name] = result;
  return result;
}

Operand OnnxImporter::movable(size_t place) {
  const Operand operand = input(place);
  const bool is_plain = operand.channels.empty() && operand.info.dtype != DType::int32;
  return is_plain ? operand : real(operand);
}

Operand OnnxImporter::channels_last(const Operand& operand) {
  return builder_.arranged(operand, channels_last_order(operand.rank()));
}

std::vector<int64_t> OnnxImporter::integers(const std::string& attribute, size_t place) const {
  return has(place) ? input(place).integers() : node().attribute(attribute).integers;
}

std::optional<Operand> OnnxImporter::known(const std::string& name) const {
  if (!operands_.contains(name) || !operands_.at(name).is_known()) return std::nullopt;
  Operand operand = operands_.at(name);
  if (!operand.is_dequantized) operand.info.quantization = {};
  return operand;
}

const std::string& OnnxImporter::output_so_far() const {
  return model_.nodes[absorbed_.empty() ? current_ : absorbed_.back()].outputs.front();
}

const OnnxNode* OnnxImporter::follower() const {
  const auto users = users_.find(output_so_far());
  if (users == users_.end() || users->second.size() != 1) return nullptr;
  const size_t user = users->second.front();
  const bool is_later = user > (absorbed_.empty() ? current_ : absorbed_.back());
  if (user == kModelOutput || !is_later || model_.nodes[user].outputs.size() != 1) return nullptr;
  return &model_.nodes[user];
}

void OnnxImporter::absorb() { absorbed_.push_back(users_.at(output_so_far()).front()); }

std::optional<Operand> OnnxImporter::follower_partner() const {
  const OnnxNode& next = *follower();
  return known(next.input(next.input(0) == output_so_far() ? 1 : 0));
}

OnnxImporter::Scales OnnxImporter::scales_of(const OnnxNode& node) const {
  const Tensor scales = operand_named(node.input(1)).values();
  if (scales.shape().size() > 1 || node.integer("block_size", 0) != 0) {
    throw Unsupported("in blocks");
  }
  const std::optional<DType> stated = onnx_dtype(node.integer("output_dtype", 0));
  const Tensor zero_points = node.input(2).empty() ? Tensor(stated.value_or(DType::uint8), {})
                                                   : operand_named(node.input(2)).values();
  if (is_float(zero_points.dtype()) && !node.input(2).empty()) {
    throw damaged("a zero point is no integer");
  }
  Scales result{zero_points.dtype(), {}};
  for (int64_t i = 0; i < std::max(scales.size(), zero_points.size()); ++i) {
    result.list.push_back({static_cast<float>(scales.at(i % scales.size())),
                           static_cast<int32_t>(zero_points.integer_at(i % zero_points.size()))});
  }
  return result;
}

bool OnnxImporter::absorb_quantize(const std::vector<Operand>& inputs, Fusing fusing,
                                   bool change_type, Draft& draft) {
  const size_t before = absorbed_.size();
  Draft ending = draft;
  absorb_activation(std::min(fusing, Fusing::clamp), ending);
  const OnnxNode* next = follower();
  if (next != nullptr && next->type == "QuantizeLinear" && known(next->input(1)) &&
      (next->input(2).empty() || known(next->input(2)))) {
    const Scales scales = scales_of(*next);
    const auto fits = [&](const Operand& input) {
      return input.is_dequantized && is_8bit(input.info.dtype) && input.channels.empty() &&
             (change_type || input.info.dtype == scales.dtype);
    };
    if (is_8bit(scales.dtype) && scales.list.size() == 1 && scales.list.front().has_scale() &&
        std::ranges::all_of(inputs, fits)) {
      absorb();
      draft = ending;
      draft.set_output(scales.dtype, scales.list.front());
      return true;
    }
  }
  absorbed_.resize(before);
  return false;
}

void OnnxImporter::absorb_activation(Fusing fusing, Draft& draft) {
  if (fusing == Fusing::nothing || follower() == nullptr) return;
  const std::optional<Json> activation = activation_of(*this, *follower());
  if (!activation || (fusing == Fusing::clamp && !is_clamp(*activation))) return;
  draft.keys["activation"] = *activation;
  absorb();
}

Draft OnnxImporter::prepare(std::vector<Operand>& inputs, Fusing fusing, bool change_type) {
  Draft draft;
  if (absorb_quantize(inputs, fusing, change_type, draft)) return draft;
  for (Operand& operand : inputs) {
    operand = real(operand);
    const DType dtype = operand.info.dtype;
    if (!is_float(dtype) && !is_8bit(dtype)) throw Unsupported("on computed integers");
  }
  absorb_activation(fusing, draft);
  return draft;
}

std::optional<Operand> convert_with(const OnnxConversions& conversions, OnnxImporter& onnx) {
  const auto found = conversions.find(onnx.node().type);
  if (found == conversions.end()) return std::nullopt;
  return found->second(onnx);
}

Network read_onnx(const Path& path, const ModelOptions& options) {
  OnnxModel model = read_onnx_file(path);
  expand_quantized_operators(model);
  return OnnxImporter(std::move(model), options).import();
}

}  // namespace convrun
