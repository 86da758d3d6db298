#include "models/network_builder.h"

#include <algorithm>

#include "io/tensor_file.h"
#include "models/constants.h"
#include "models/stand_ins.h"
#include "ops/copy/reshape.h"
#include "ops/copy/transpose.h"
#include "ops/map/binary.h"
#include "ops/reference.h"
#include "ops/validation.h"

namespace convrun {
namespace {

// Whether the elements lie alike in both orders, as when only axes of size 1 move.
bool lie_alike(const Shape& shape, Order first, Order second) {
  const auto is_single = [&](size_t axis) { return shape[axis] == 1; };
  std::erase_if(first, is_single);
  std::erase_if(second, is_single);
  return first == second;
}

std::string listed(const std::map<std::string, int64_t>& counts) {
  std::vector<std::string> items;
  items.reserve(counts.size());
  for (const auto& [type, count] : counts) {
    items.push_back(count == 1 ? type : formatted("{} ({} times)", type, count));
  }
  return join(items);
}

}  // namespace

Request stored_as(DType dtype, Quantization quantization) {
  Request request;
  request.output_dtype = dtype;
  if (quantization.has_scale()) {
    request.output_scale = quantization.scale;
    request.output_zero_point = quantization.zero_point;
  }
  return request;
}

NetworkBuilder::NetworkBuilder(const ModelOptions& options, Rounding default_rounding)
    : options_(options), rounding_(options.rounding.value_or(default_rounding)) {}

std::vector<Operand> NetworkBuilder::feed(const std::vector<DeclaredInput>& inputs,
                                          bool channels_first) {
  FedInputs fed = feed_inputs(inputs, options_, channels_first, rounding_);
  network_.files_read = fed.files;
  network_.notes = fed.notes;
  network_.declared_inputs = inputs;
  network_.inputs = fed.operands;
  network_.picture = fed.picture;
  network_.open = fed.open;
  next_seed_ = inputs.size();
  return fed.operands;
}

void NetworkBuilder::note(const std::string& text) {
  if (std::ranges::count(network_.notes, text) == 0) network_.notes.push_back(text);
}

bool NetworkBuilder::convert(size_t index, const std::string& type, bool has_guess,
                             const std::function<void()>& conversion) {
  operator_ = index;
  try {
    conversion();
    return true;
  } catch (const Unsupported& unsupported) {
    const std::string description =
        unsupported.detail().empty() ? type : type + " " + unsupported.detail();
    ++unsupported_[description];
    network_.unsupported.push_back({index, description, {}, {}});
  } catch (const Error& error) {
    if (!has_guess) throw error.in(formatted("operator {} ({})", index, type));
    ++skipped_[type];
  }
  failed_type_ = type;
  failed_outputs_ = 0;
  return false;
}

Operand NetworkBuilder::skipped_output(const std::string& name, const TensorInfo& info,
                                       bool is_stated) {
  const std::string stem = stand_in_stem(operator_, failed_type_, failed_outputs_++);
  if (!network_.unsupported.empty() && network_.unsupported.back().index == operator_) {
    network_.unsupported.back().tensors.push_back(name);
    network_.unsupported.back().stems.push_back(stem);
  }
  const Path file =
      options_.stand_ins.empty() ? Path() : find_stand_in(options_.stand_ins, stem, name);
  if (file.empty()) {
    if (!options_.stand_ins.empty())
      note(formatted("warning: there is no {}.npy in --expect-dir to stand in for {}.", stem,
                     failed_type_));
    has_random_output_ = true;
    return stand_in(info);
  }
  const Tensor golden = read_tensor_file(
      file, {is_stated ? std::optional(info.dtype) : std::nullopt, info.dtype, info.shape});
  if (is_stated && golden.shape() != info.shape) {
    throw Error(formatted("has the shape {}, but {} gives {}", to_string(golden.shape()),
                          failed_type_, to_string(info.shape)),
                "Dump it again.")
        .in(file.string());
  }
  Operand operand = Operand::of(golden);
  operand.name = name;
  operand.origin = Origin::given;
  operand.index = next_seed_++;
  operand.info.quantization = info.quantization;
  network_.files_read.push_back(file);
  from_goldens_.insert(name);
  return operand;
}

Operand NetworkBuilder::stand_in(const TensorInfo& info) {
  Operand operand;
  operand.origin = Origin::random;
  operand.index = next_seed_++;
  operand.info = info;
  operand.order = plain_order(info.shape.size());
  operand.is_guess = true;
  return operand;
}

void NetworkBuilder::allow_constant(const Shape& shape, int64_t operand_elements) {
  constexpr int64_t kMostGrowth = int64_t{1} << 26;
  const int64_t growth = std::max<int64_t>(element_count(shape) - operand_elements, 0);
  if (constants_growth_ + growth > kMostGrowth) {
    throw Unsupported("that makes the model's constants grow by over 2^26 elements");
  }
  constants_growth_ += growth;
}

Operand NetworkBuilder::fold(const Tensor& first, const Tensor& second,
                             const std::function<double(double, double)>& function) {
  allow_constant(broadcast_shape(first.shape(), second.shape()), first.size() + second.size());
  return Operand::of(combined(first, second, function));
}

std::string NetworkBuilder::next_name(const std::string& op) {
  const std::string name = formatted("{:03}_{}", operator_, op);
  const int count = ++name_counts_[name];
  return count == 1 ? name : formatted("{}_{}", name, count);
}

Operand NetworkBuilder::add(Op op, const std::vector<Operand>& inputs, Request request) {
  return add_rounded(std::move(op), inputs, std::move(request), rounding_);
}

Operand NetworkBuilder::add_rounded(Op op, const std::vector<Operand>& inputs, Request request,
                                    Rounding rounding) {
  if (inputs.empty()) throw damaged("an operator has no input");
  request.rounding = rounding;
  ModelLayer layer{next_name(op.name), std::move(op), request, inputs};
  std::vector<Tensor> constants;
  for (const Operand& input : inputs) {
    element_count(input.info.shape);  // throws past the limits
    if (!input.channels.empty()) throw Unsupported("on a tensor with a scale for each channel");
    if (input.is_constant()) constants.push_back(input.data);
  }
  const Layer validated = layer.make();

  Operand output;
  output.info = validated.output;
  const size_t rank = output.info.shape.size();
  output.order = rank == inputs.front().rank() ? inputs.front().order : plain_order(rank);
  output.is_guess = std::ranges::any_of(inputs, &Operand::is_guess);
  if (constants.size() == inputs.size()) {
    int64_t elements = 0;
    for (const Tensor& constant : constants) elements += constant.size();
    allow_constant(output.info.shape, elements);
    constexpr double kMostOperations = 0x1p31;
    if (validated.product() != nullptr && operation_count(validated) > kMostOperations)
      throw Unsupported("of two constants, with over 2^30 products");
    output.data = run_reference(validated, constants);
  } else {
    output.origin = Origin::layer;
    output.index = network_.layers.size();
    network_.layers.push_back(std::move(layer));
  }
  return output;
}

Operand NetworkBuilder::broadcast(Op op, std::vector<Operand> inputs, Request request) {
  // The largest stays as it is stored, and the others follow it.
  const auto weight = [](const Operand& operand) {
    return std::tuple(operand.rank(), operand.origin == Origin::layer, operand.info.size());
  };
  const Order order = std::ranges::max_element(inputs, {}, weight)->order;
  for (Operand& input : inputs) {
    if (input.rank() < order.size() && !std::ranges::is_sorted(order)) {
      input = reshaped(input, with_rank(input.shape(), order.size()));
    }
    input = arranged(input, input.rank() < order.size() ? plain_order(input.rank()) : order);
  }
  Operand result = add(std::move(op), inputs, std::move(request));
  result.order = order;
  return result;
}

Operand NetworkBuilder::moved(Op op, const Operand& input, std::vector<Operand> partners) {
  partners.insert(partners.begin(), input);
  Operand output = add(std::move(op), partners);
  output.is_dequantized = input.is_dequantized;
  output.real_dtype = input.real_dtype;
  output.is_lowered = input.is_lowered;
  return output;
}

Operand NetworkBuilder::arranged(const Operand& operand, const Order& order) {
  if (operand.order == order) return operand;
  Operand result = operand;
  result.order = order;
  Order moves;
  for (size_t i = 0; i < order.size(); ++i) {
    moves.push_back(operand.stored_axis(static_cast<int64_t>(order[i])));
    result.info.shape[i] = operand.info.shape[moves.back()];
  }
  if (result.info.shape == operand.info.shape && lie_alike(operand.shape(), operand.order, order)) {
    return result;
  }
  if (operand.is_constant()) {
    result.data = operand.data.transposed(moves);
    return result;
  }
  const std::tuple key{operand.origin, operand.index, moves};
  if (!transposes_.contains(key)) {
    Request request;
    if (moves == Order{0, 3, 1, 2}) {  // for a picture of it
      request.channels_first = true;
      request.spatial_rank = 2;
    }
    const size_t layer = add(transpose_op({moves.begin(), moves.end()}), {operand}, request).index;
    transposes_[key] = layer;
  }
  result.origin = Origin::layer;
  result.index = transposes_[key];
  result.data = {};
  name(result, operand.name);
  return result;
}

Operand NetworkBuilder::reshaped(const Operand& operand, const Shape& shape) {
  const Op reshape = reshape_op(filled_shape(shape, operand.info.size()));
  const Order plain = plain_order(operand.rank());
  const Operand source =
      lie_alike(operand.shape(), operand.order, plain) ? operand : arranged(operand, plain);
  Operand result = moved(reshape, source);
  result.order = plain_order(result.rank());
  return result;
}

void NetworkBuilder::name(Operand& operand, const std::string& name) {
  operand.name = name;
  if (operand.origin != Origin::layer || operand.is_dequantized || name.empty() ||
      name.find(kHiddenMark) != std::string::npos)
    return;
  ModelLayer& layer = network_.layers[operand.index];
  if (!layer.tensor.empty()) return;
  layer.tensor = name;
  if (!std::ranges::is_sorted(operand.order)) layer.file_order = inverse_of(operand.order);
}

void NetworkBuilder::add_output(const Operand& output, const std::string& alias) {
  if ((output.origin == Origin::random && output.is_guess) || from_goldens_.contains(output.name)) {
    ++outputs_;
    return;
  }
  Operand plain = arranged(output, plain_order(output.rank()));
  const bool has_layer = plain.origin == Origin::layer &&
                         network_.layers[plain.index].tensor == output.name &&
                         network_.layers[plain.index].file_order.empty();
  if (!has_layer) {
    if (plain.is_constant()) {
      plain.origin = Origin::given;
      plain.index = next_seed_++;
    }
    plain = reshaped(plain, plain.shape());
    name(plain, output.name);
  }
  network_.layers[plain.index].alias = alias;
  mark_output(plain.index);
}

void NetworkBuilder::mark_output(size_t layer) {
  ModelLayer& marked = network_.layers[layer];
  marked.is_output = true;
  if (!marked.output_place) marked.output_place = outputs_++;
}

bool NetworkBuilder::end_at(const std::string& layer) {
  const auto found = std::ranges::find(network_.layers, layer, &ModelLayer::name);
  if (found != network_.layers.end()) mark_output(found - network_.layers.begin());
  return found != network_.layers.end();
}

void NetworkBuilder::miss_layer(const std::string& layer) const {
  if (!unsupported_.empty() && !options_.skip_unsupported) return;
  std::vector<std::string_view> names;
  for (const ModelLayer& other : network_.layers) names.emplace_back(other.name);
  std::ranges::reverse(names);
  throw Error("the model has no such layer",
              names.empty() ? "--dry-run lists its layers." : suggest(layer, names))
      .at("--until", layer);
}

void NetworkBuilder::report_skipped() {
  if (!options_.skip_unsupported) {
    throw Error("convrun does not support these operators: " + listed(unsupported_),
                "--until NAME stops before one, --input NAME=FILE starts after one, and "
                "--skip-unsupported puts random data in their place.");
  }
  note(formatted("warning: skipped {}. The layers after them get {}.", listed(unsupported_),
                 has_random_output_ ? "random data" : "their goldens"));
  if (skipped_.empty()) return;
  note(formatted("warning: also skipped {}, which need those operators' real outputs.",
                 listed(skipped_)));
}

// They fed a skipped operator, and would be lost to a pass that keeps only what outputs need.
void NetworkBuilder::keep_unread_layers() {
  std::vector<bool> is_read(network_.layers.size());
  for (const ModelLayer& layer : network_.layers) {
    for (const Operand& input : layer.inputs) {
      if (input.origin == Origin::layer) is_read[input.index] = true;
    }
  }
  for (size_t index = 0; index < is_read.size(); ++index) {
    if (!is_read[index]) network_.layers[index].is_output = true;
  }
}

// An operator may go on past the layer that --until names.
void NetworkBuilder::drop_unneeded_layers() {
  std::vector<ModelLayer>& layers = network_.layers;
  std::vector<bool> is_needed(layers.size());
  for (size_t index = layers.size(); index-- > 0;) {
    if (layers[index].is_output) is_needed[index] = true;
    for (const Operand& input : layers[index].inputs) {
      if (is_needed[index] && input.origin == Origin::layer) is_needed[input.index] = true;
    }
  }
  std::vector<ModelLayer> kept;
  std::vector<size_t> new_index;
  for (size_t index = 0; index < layers.size(); ++index) {
    new_index.push_back(kept.size());
    if (!is_needed[index]) continue;
    for (Operand& input : kept.emplace_back(std::move(layers[index])).inputs) {
      if (input.origin == Origin::layer) input.index = new_index[input.index];
    }
  }
  layers = std::move(kept);
}

Network NetworkBuilder::finish() && {
  if (!unsupported_.empty()) {
    report_skipped();
    keep_unread_layers();
  } else if (!options_.until.empty()) {
    drop_unneeded_layers();
  }
  if (network_.layers.empty() && !options_.only_lists) {
    throw Error("the model has no layer that convrun can run",
                unsupported_.empty() ? "" : "Its operators are " + listed(unsupported_) + ".");
  }
  return std::move(network_);
}

}  // namespace convrun
