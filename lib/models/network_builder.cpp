#include "models/network_builder.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "models/constants.h"
#include "ops/copy/reshape.h"
#include "ops/map/binary.h"
#include "reference/reference.h"

namespace convrun {
namespace {

// "/weights/file" of the layer 003_conv2d is tensors/003_conv2d.weights.npy.
std::string path_for(const std::string& layer, std::string pointer) {
  if (pointer.ends_with("/file")) pointer.resize(pointer.rfind('/'));
  std::ranges::replace(pointer, '/', '.');
  return tensor_path(layer + pointer);
}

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

Json json_number(double value) {
  return std::isfinite(value) ? Json(value) : Json(formatted("{}", value));
}

void Draft::set_output(DType dtype, Quantization quantization) {
  Json& output = keys["output"];
  output["dtype"] = name_of(dtype);
  if (!quantization.has_scale()) return;
  output["scale"] = quantization.scale;
  output["zero_point"] = quantization.zero_point;
}

void Draft::set_weights(const Operand& weights, const Tensor& stored) {
  files["/weights/file"] = stored;
  if (!is_8bit(stored.dtype())) return;
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  for (const Quantization& channel :
       weights.channels.empty() ? std::vector{weights.info.quantization} : weights.channels) {
    // A dead channel may have a subnormal scale, which rescales to 0 as the least normal one does.
    scales.push_back(channel.has_scale() ? std::max(channel.scale, FLT_MIN) : 0);
    zero_points.push_back(channel.zero_point);
  }
  if (scales.size() > 1) {
    files["/weights/scale"] = vector_of(DType::float32, scales);
  } else if (scales.front() > 0) {
    keys["weights"]["scale"] = scales.front();
  }
  if (std::ranges::count(zero_points, zero_points.front()) == std::ssize(zero_points)) {
    keys["weights"]["zero_point"] = zero_points.front();
  } else {
    files["/weights/zero_point"] = vector_of(DType::int32, zero_points);
  }
}

void Draft::set_slope(const Operand& slope) {
  const Quantization quantization = slope.info.quantization;
  keys["activation"] = {{"type", "prelu"}};
  files["/activation/slope/file"] = slope.data;
  if (!quantization.has_scale()) return;
  keys["activation"]["slope"] = {{"scale", quantization.scale},
                                 {"zero_point", quantization.zero_point}};
}

void Draft::add_transposed_axis(int64_t reached, int64_t pad_before, int64_t output) {
  const int64_t missing = pad_before + output - reached;
  keys["pads"].push_back({pad_before, std::max<int64_t>(-missing, 0)});
  keys["output_padding"].push_back(std::max<int64_t>(missing, 0));
}

NetworkBuilder::NetworkBuilder(const ModelOptions& options, Rounding default_rounding)
    : options_(options), rounding_(options.rounding.value_or(default_rounding)) {}

std::vector<Operand> NetworkBuilder::feed(const std::vector<DeclaredInput>& inputs,
                                          bool channels_first) {
  FedInputs fed = feed_inputs(inputs, options_, channels_first, rounding_);
  network_.files_read = fed.files;
  network_.notes = fed.notes;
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
    ++unsupported_[unsupported.detail().empty() ? type : type + " " + unsupported.detail()];
  } catch (const Error& error) {
    if (!has_guess) throw error.in(formatted("operator {} ({})", index, type));
    ++skipped_[type];
  }
  return false;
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

Operand NetworkBuilder::add(const std::string& op, const std::vector<Operand>& inputs,
                            Draft draft) {
  if (inputs.empty()) throw damaged("an operator has no input");
  ModelLayer layer{next_name(op), std::move(draft.keys), inputs, {}, {}, {}};
  layer.keys["op"] = op;
  layer.keys["rounding"] = kRoundingNames.of(rounding_);
  HeldTensors held;
  for (const auto& [pointer, tensor] : draft.files) {
    held[path_for(layer.name, pointer)] = tensor;
    layer.keys[Json::json_pointer(pointer)] = path_for(layer.name, pointer);
  }
  std::vector<Tensor> constants;
  for (const Operand& input : inputs) {
    element_count(input.info.shape);  // throws past the limits
    if (!input.channels.empty()) throw Unsupported("on a tensor with a scale for each channel");
    layer.files.push_back(
        tensor_path(input.is_constant() ? formatted("{}.constant{}", layer.name, layer.files.size())
                                        : formatted("input{}", input.index)));
    if (input.is_known()) held[layer.files.back()] = input.data;
    if (input.is_constant()) constants.push_back(input.data);
  }
  Network alone;
  alone.tensors = held;
  const Layer validated = alone.load(layer).layer;

  Operand output;
  output.info = validated.output;
  const size_t rank = output.info.shape.size();
  output.order = rank == inputs.front().rank() ? inputs.front().order : plain_order(rank);
  output.is_guess = std::ranges::any_of(inputs, &Operand::is_guess);
  if (constants.size() == inputs.size()) {
    int64_t elements = 0;
    for (const Tensor& constant : constants) elements += constant.size();
    allow_constant(output.info.shape, elements);
    output.data = run_reference(validated, constants);
  } else {
    output.origin = Origin::layer;
    output.index = network_.layers.size();
    network_.tensors.merge(held);
    network_.layers.push_back(std::move(layer));
  }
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
    Json keys{{"order", moves}};
    if (moves == Order{0, 3, 1, 2}) keys["layout"] = "nchw";  // for a picture of it
    const size_t layer = add("transpose", {operand}, keys).index;
    transposes_[key] = layer;
  }
  result.origin = Origin::layer;
  result.index = transposes_[key];
  result.data = {};
  name(result, operand.name);
  return result;
}

Operand NetworkBuilder::reshaped(const Operand& operand, const Shape& shape) {
  const Order plain = plain_order(operand.rank());
  const bool is_plain = lie_alike(operand.shape(), operand.order, plain);
  Operand result = add("reshape", {is_plain ? operand : arranged(operand, plain)},
                       Json{{"shape", filled_shape(shape, operand.info.size())}});
  result.order = plain_order(result.rank());
  result.is_dequantized = operand.is_dequantized;
  return result;
}

void NetworkBuilder::name(Operand& operand, const std::string& name) {
  operand.name = name;
  if (operand.origin != Origin::layer || operand.is_dequantized || name.empty()) return;
  ModelLayer& layer = network_.layers[operand.index];
  if (!layer.tensor.empty()) return;
  layer.tensor = name;
  if (!std::ranges::is_sorted(operand.order)) layer.file_order = inverse_of(operand.order);
}

void NetworkBuilder::add_output(const Operand& output, bool is_first) {
  if (output.origin == Origin::random && output.is_guess) return;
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
  if (is_first) network_.result = plain.index;
}

void NetworkBuilder::report_skipped() {
  if (!options_.skip_unsupported) {
    throw Error("convrun does not support these operators: " + listed(unsupported_),
                "--skip-unsupported takes the other layers, with random data where one of these "
                "would give their input.");
  }
  note(formatted("warning: skipped {}. The layers after them get random data.",
                 listed(unsupported_)));
  if (skipped_.empty()) return;
  note(formatted("warning: also skipped {}, which need those operators' real outputs.",
                 listed(skipped_)));
}

Network NetworkBuilder::finish() && {
  if (!unsupported_.empty()) report_skipped();
  if (network_.layers.empty()) {
    throw Error("the model has no layer that convrun can run",
                unsupported_.empty() ? "" : "Its operators are " + listed(unsupported_) + ".");
  }
  return std::move(network_);
}

}  // namespace convrun
