#include "models/onnx/file.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <set>

#include "models/constants.h"
#include "models/onnx/fields.h"
#include "models/onnx/proto_message.h"

namespace convrun {
namespace {

namespace fs = std::filesystem;
using onnx::Data;
using onnx::Type;

// Protocol Buffers go no further.
constexpr uint64_t kLargestFile = uint64_t{1} << 31;

int64_t stored_size(int64_t type) {
  if (type == Type::int64 || type == Type::float64) return 8;
  return type == Type::boolean ? 1 : size_of(*onnx_dtype(type));
}

template <typename Element>
Element element_at(std::string_view bytes, int64_t index) {
  Element value{};
  std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
  return value;
}

uint64_t parse_count(const std::string& text) {
  uint64_t count = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (failure == std::errc() && end == text.data() + text.size()) return count;
  throw damaged(formatted("\"{}\" is no offset or length", text));
}

class TensorDecoder {
 public:
  TensorDecoder(const Path& model, std::vector<Path>& files_read)
      : folder_(fs::absolute(model).parent_path()), files_read_(files_read) {}

  OnnxTensor decode(const ProtoMessage& message) {
    OnnxTensor tensor{message.text(Data::name), {}, true};
    const Shape shape = message.integers(Data::dims);
    const int64_t type = message.integer(Data::type);
    tensor.is_usable = onnx_dtype(type).has_value();
    if (!tensor.is_usable || std::ranges::count(shape, 0) > 0) return tensor;
    try {
      tensor.data = elements(message, type, shape);
    } catch (const Error& error) {
      throw error.in(formatted("tensor \"{}\"", tensor.name));
    }
    return tensor;
  }

 private:
  Tensor elements(const ProtoMessage& message, int64_t type, const Shape& shape) {
    const int64_t count = element_count(shape);
    const int64_t width = stored_size(type);
    std::string gathered;
    if (message.integer(Data::location) != 0) {
      gathered = external_bytes(message, count * width);
    } else if (type == Type::float32 || type == Type::float64) {
      gathered = message.fixed_bytes(type == Type::float32 ? Data::floats : Data::doubles);
    } else {
      for (const int64_t value : message.integers(width == 8 ? Data::int64s : Data::int32s)) {
        gathered += as_text(std::as_bytes(std::span(&value, 1)).first(width));
      }
    }
    const std::string_view bytes = gathered.empty() ? message.bytes(Data::raw) : gathered;
    if (std::ssize(bytes) != count * width) {
      throw damaged(formatted("the shape {} takes {} bytes, and there are {}", to_string(shape),
                              count * width, bytes.size()));
    }
    Tensor tensor(*onnx_dtype(type), shape);
    if (width == size_of(tensor.dtype())) {
      std::memcpy(tensor.writable_bytes().data(), bytes.data(), bytes.size());
      return tensor;
    }
    for (int64_t i = 0; i < count; ++i) {
      const double value = type == Type::float64 ? element_at<double>(bytes, i)
                           : width == 8 ? static_cast<double>(element_at<int64_t>(bytes, i))
                                        : element_at<uint8_t>(bytes, i);
      set_saturated(tensor, i, value);
    }
    return tensor;
  }

  // A model from a stranger must not be able to read the user's other files.
  [[nodiscard]] Path data_file(const std::string& location) const {
    Path file = resolved(folder_ / location);
    const Path inside = file.lexically_relative(resolved(folder_));
    if (Path(location).is_absolute() || location.find('\0') != std::string::npos ||
        inside.empty() || *inside.begin() == "..") {
      throw Error(formatted("its data, \"{}\", is outside the model's folder", location),
                  "Keep external data beside the model, as a file and not a link.");
    }
    std::error_code code;
    if (!fs::is_regular_file(file, code)) {
      throw Error(formatted("its data file, {}, is missing", file.string()),
                  "Copy it along with the model.");
    }
    return file;
  }

  std::string external_bytes(const ProtoMessage& message, uint64_t length) {
    std::map<std::string, std::string> keys{{"offset", "0"}, {"length", std::to_string(length)}};
    for (const ProtoMessage& entry : message.messages(Data::external)) {
      keys[entry.text(onnx::Entry::key)] = entry.text(onnx::Entry::value);
    }
    const Path file = data_file(keys["location"]);
    const uint64_t offset = parse_count(keys["offset"]);
    const uint64_t size = fs::file_size(file);
    if (parse_count(keys["length"]) != length || offset > size || length > size - offset) {
      throw damaged(
          formatted("{} does not hold its {} bytes at {}", file.string(), length, offset));
    }
    std::string bytes(length, '\0');
    std::ifstream stream(file, std::ios::binary);
    if (!stream.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes))) {
      throw Error("cannot be read", "Check its permissions.").in(file.string());
    }
    if (std::ranges::count(files_read_, file) == 0) files_read_.push_back(file);
    return bytes;
  }

  Path folder_;
  std::vector<Path>& files_read_;
};

bool is_own_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

OnnxAttribute read_attribute(const ProtoMessage& message, TensorDecoder& decoder) {
  using onnx::Attribute;
  OnnxAttribute attribute;
  attribute.integers =
      message.integers(message.has(Attribute::integer) ? Attribute::integer : Attribute::integers);
  for (int64_t& value : attribute.integers) value = range_of(DType::int32).clamp(value);
  const std::string reals =
      message.fixed_bytes(message.has(Attribute::real) ? Attribute::real : Attribute::reals);
  for (size_t i = 0; i < reals.size() / sizeof(float); ++i) {
    attribute.reals.push_back(element_at<float>(reals, static_cast<int64_t>(i)));
  }
  attribute.text = message.text(Attribute::text);
  if (message.has(Attribute::tensor)) {
    attribute.tensor = decoder.decode(message.message(Attribute::tensor));
  }
  return attribute;
}

OnnxNode read_node(const ProtoMessage& message, size_t index, TensorDecoder& decoder) {
  OnnxNode node{index,
                message.text(onnx::Node::op_type),
                message.texts(onnx::Node::input),
                message.texts(onnx::Node::output),
                {}};
  if (node.type.empty() || node.outputs.empty()) {
    throw damaged(formatted("operator {} has no type or no output", index));
  }
  const std::string domain = message.text(onnx::Node::domain);
  if (!is_own_domain(domain)) node.type = domain + "." + node.type;
  for (const ProtoMessage& attribute : message.messages(onnx::Node::attribute)) {
    node.attributes[attribute.text(onnx::Attribute::name)] = read_attribute(attribute, decoder);
  }
  return node;
}

OnnxValue read_value(const ProtoMessage& message) {
  using onnx::Value;
  const ProtoMessage tensor = message.message(Value::type).message(Value::tensor);
  OnnxValue value;
  value.name = message.text(Value::name);
  value.info.dtype = onnx_dtype(tensor.integer(Value::element)).value_or(DType::int32);
  value.holds_sizes = tensor.integer(Value::element) == Type::int64;
  value.has_rank = tensor.has(Value::shape);
  for (const ProtoMessage& dim : tensor.message(Value::shape).messages(Value::dim)) {
    value.info.shape.push_back(dim.integer(Value::size) > 0 ? dim.integer(Value::size) : kDynamic);
  }
  return value;
}

int64_t opset_of(const ProtoMessage& model) {
  for (const ProtoMessage& opset : model.messages(onnx::Model::opset_import)) {
    if (is_own_domain(opset.text(onnx::Opset::domain))) return opset.integer(onnx::Opset::version);
  }
  // The first files had no list, and a model of other domains alone needs none of ONNX's.
  if (model.integer(onnx::Model::ir_version) < 3 || model.has(onnx::Model::opset_import)) return 1;
  throw damaged("it does not name its opset");
}

}  // namespace

const OnnxAttribute& OnnxNode::attribute(const std::string& name) const {
  static const OnnxAttribute absent;
  return has(name) ? attributes.at(name) : absent;
}

// Some writers leave a zero out.
int64_t OnnxNode::integer(const std::string& name, int64_t otherwise) const {
  if (!has(name)) return otherwise;
  return attribute(name).integers.empty() ? 0 : attribute(name).integers.front();
}

float OnnxNode::real(const std::string& name, float otherwise) const {
  if (!has(name)) return otherwise;
  return attribute(name).reals.empty() ? 0 : attribute(name).reals.front();
}

std::string OnnxNode::text(const std::string& name, const std::string& otherwise) const {
  return attribute(name).text.empty() ? otherwise : attribute(name).text;
}

std::optional<DType> onnx_dtype(int64_t type) {
  switch (type) {
    case Type::float32:
    case Type::float64: return DType::float32;
    case Type::float16: return DType::float16;
    case Type::uint8: return DType::uint8;
    case Type::int8: return DType::int8;
    case Type::int16: return DType::int16;
    case Type::int32:
    case Type::int64:
    case Type::boolean: return DType::int32;
    default: return std::nullopt;
  }
}

OnnxModel read_onnx_file(const Path& path) {
  const Bytes bytes = read_file(path, kLargestFile);
  const ProtoMessage root(as_text(bytes));
  const ProtoMessage graph = root.message(onnx::Model::graph);
  if (!graph.has(onnx::Graph::output)) throw damaged("it has no graph with an output");
  OnnxModel model;
  model.opset = opset_of(root);
  TensorDecoder decoder(path, model.data_files);
  for (const ProtoMessage& node : graph.messages(onnx::Graph::node)) {
    model.nodes.push_back(read_node(node, model.nodes.size(), decoder));
  }
  std::set<std::string> initialized;
  for (const ProtoMessage& tensor : graph.messages(onnx::Graph::initializer)) {
    initialized.insert(model.initializers.emplace_back(decoder.decode(tensor)).name);
  }
  for (const ProtoMessage& input : graph.messages(onnx::Graph::input)) {
    const OnnxValue value = read_value(input);
    if (!initialized.contains(value.name)) model.inputs.push_back(value);
  }
  for (const uint32_t list : {onnx::Graph::value_info, onnx::Graph::output}) {
    for (const ProtoMessage& message : graph.messages(list)) {
      const OnnxValue value = read_value(message);
      model.stated[value.name] = value;
      if (list == onnx::Graph::output) model.outputs.push_back(value.name);
    }
  }
  return model;
}

OnnxTensor read_onnx_tensor(const Path& path) {
  const Bytes bytes = read_file(path, kLargestFile);
  std::vector<Path> files_read;
  return TensorDecoder(path, files_read).decode(ProtoMessage(as_text(bytes)));
}

}  // namespace convrun
