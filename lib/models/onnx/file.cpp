// The importer's one file that sees the classes generated from onnx.proto, whose header is slow to
// compile.

#include "models/onnx/file.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <newer.pb.h>
#include <onnx.pb.h>

#include <algorithm>
#include <set>

#include "io/tensor_proto.h"
#include "models/constants.h"
#include "models/onnx/external_data.h"

namespace convrun {
namespace {

using onnx::TensorProto;

// Feeds the parser piece by piece, so that the file is never in memory beside its tensors.
class FilePieces : public google::protobuf::io::CopyingInputStream {
 public:
  explicit FilePieces(const Path& path) : file_(path) {}

  int Read(void* buffer, int size) override {
    const Bytes piece = file_.read(size);
    std::ranges::copy(piece, static_cast<std::byte*>(buffer));
    has_ended_ = piece.empty();
    return static_cast<int>(piece.size());
  }

  template <typename Message>
  Message parse() {
    if (file_.bytes_left() > uint64_t{INT32_MAX}) {
      throw Error("is larger than the limit of 2048 MiB for its kind",
                  "Save its tensors as external data.");
    }
    constexpr int kPieceSize = 1 << 16;
    google::protobuf::io::CopyingInputStreamAdaptor stream(this, kPieceSize);
    Message message;
    if (message.ParseFromZeroCopyStream(&stream)) return message;
    throw damaged(has_ended_ ? "a field runs past the end of its data"
                             : "it is not in ONNX's encoding");
  }

 private:
  InputFile file_;
  bool has_ended_ = false;
};

int64_t stored_size(int64_t type) {
  switch (type) {
    case TensorProto::INT64:
    case TensorProto::UINT64:
    case TensorProto::DOUBLE: return 8;
    case TensorProto::UINT16: return 2;
    case TensorProto::BOOL: return 1;
    default: return size_of(*onnx_dtype(type));
  }
}

Bytes stored_bytes(const TensorProto& proto, int64_t count, ExternalData& external) {
  const int64_t width = stored_size(proto.data_type());
  if (proto.data_location() == TensorProto::EXTERNAL) {
    std::map<std::string, std::string> keys;
    for (const auto& entry : proto.external_data()) keys[entry.key()] = entry.value();
    return external.read(keys, count * width);
  }
  return bytes_of(proto, width);
}

template <typename Element>
Tensor narrowed(const Bytes& bytes, DType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    Element value{};
    std::memcpy(&value, &bytes[i * sizeof value], sizeof value);
    set_saturated(tensor, i, static_cast<double>(value));
  }
  return tensor;
}

Tensor elements_of(const TensorProto& proto, const Shape& shape, ExternalData& external) {
  const int64_t count = element_count(shape);
  Bytes bytes = stored_bytes(proto, count, external);
  if (const int64_t wanted = count * stored_size(proto.data_type()); std::ssize(bytes) != wanted) {
    throw damaged(formatted("the shape {} takes {} bytes, and there are {}", to_string(shape),
                            wanted, bytes.size()));
  }
  const DType dtype = *onnx_dtype(proto.data_type());
  switch (proto.data_type()) {
    case TensorProto::DOUBLE: return narrowed<double>(bytes, dtype, shape);
    case TensorProto::INT64: return narrowed<int64_t>(bytes, dtype, shape);
    case TensorProto::UINT64: return narrowed<uint64_t>(bytes, dtype, shape);
    case TensorProto::UINT32: return narrowed<uint32_t>(bytes, dtype, shape);
    case TensorProto::UINT16: return narrowed<uint16_t>(bytes, dtype, shape);
    case TensorProto::BOOL: return narrowed<uint8_t>(bytes, dtype, shape);
    default: return {dtype, shape, std::move(bytes)};
  }
}

// It takes the message, whose memory the next tensor can then use.
OnnxTensor read_tensor(TensorProto&& given, ExternalData& external) {
  const TensorProto proto = std::move(given);
  OnnxTensor tensor{proto.name(),
                    {},
                    onnx_dtype(proto.data_type()).has_value(),
                    is_onnx_uint16(proto.data_type())};
  const Shape shape(proto.dims().begin(), proto.dims().end());
  if (!tensor.is_usable || std::ranges::count(shape, 0) > 0) return tensor;
  try {
    tensor.data = elements_of(proto, shape, external);
  } catch (const Error& error) {
    throw error.in(formatted("tensor \"{}\"", tensor.name));
  }
  return tensor;
}

bool is_own_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

OnnxAttribute read_attribute(onnx::AttributeProto& proto, ExternalData& external) {
  OnnxAttribute attribute{{proto.ints().begin(), proto.ints().end()},
                          {proto.floats().begin(), proto.floats().end()},
                          proto.s(),
                          {},
                          proto.ref_attr_name()};
  if (proto.has_i()) attribute.integers = {proto.i()};
  if (proto.has_f()) attribute.reals = {proto.f()};
  for (int64_t& value : attribute.integers) value = range_of(DType::int32).clamp(value);
  if (proto.has_t()) attribute.tensor = read_tensor(std::move(*proto.mutable_t()), external);
  return attribute;
}

void list_reads(const onnx::GraphProto& graph, std::vector<std::string>& names) {
  for (const onnx::NodeProto& node : graph.node()) {
    names.insert(names.end(), node.input().begin(), node.input().end());
    for (const onnx::AttributeProto& attribute : node.attribute()) list_reads(attribute.g(), names);
  }
}

OnnxNode read_node(onnx::NodeProto& proto, size_t index, ExternalData& external) {
  OnnxNode node{index,
                proto.op_type(),
                {proto.input().begin(), proto.input().end()},
                {proto.output().begin(), proto.output().end()},
                {}};
  if (node.type.empty() || node.outputs.empty()) {
    throw damaged(formatted("operator {} has no type or no output", index));
  }
  if (!is_own_domain(proto.domain())) node.type = proto.domain() + "." + node.type;
  for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
    list_reads(attribute.g(), node.captured);
    node.attributes[attribute.name()] = read_attribute(attribute, external);
  }
  return node;
}

OnnxFunction read_function(onnx::FunctionProto& proto, ExternalData& external) {
  OnnxFunction function{{proto.input().begin(), proto.input().end()},
                        {proto.output().begin(), proto.output().end()},
                        {},
                        {}};
  for (onnx::NodeProto& node : *proto.mutable_node()) {
    function.nodes.push_back(read_node(node, function.nodes.size(), external));
  }
  NewerFunction newer;
  if (!newer.ParseFromString(proto.SerializeAsString()))
    throw damaged("a function does not decode");
  for (onnx::AttributeProto& attribute : *newer.mutable_attribute_proto()) {
    function.defaults[attribute.name()] = read_attribute(attribute, external);
  }
  return function;
}

OnnxValue read_value(const onnx::ValueInfoProto& proto) {
  const onnx::TypeProto::Tensor& tensor = proto.type().tensor_type();
  OnnxValue value;
  value.name = proto.name();
  value.info.dtype = onnx_dtype(tensor.elem_type()).value_or(DType::int32);
  value.holds_sizes = tensor.elem_type() == TensorProto::INT64;
  value.is_usable = onnx_dtype(tensor.elem_type()).has_value();
  value.is_uint16 = is_onnx_uint16(tensor.elem_type());
  value.has_rank = tensor.has_shape();
  for (const auto& dim : tensor.shape().dim()) {
    value.info.shape.push_back(dim.dim_value() > 0 ? dim.dim_value() : kDynamic);
  }
  value.is_empty = value.holds_sizes && tensor.shape().dim_size() == 1 &&
                   tensor.shape().dim(0).has_dim_value() && tensor.shape().dim(0).dim_value() == 0;
  return value;
}

int64_t opset_of(const onnx::ModelProto& proto) {
  for (const onnx::OperatorSetIdProto& opset : proto.opset_import()) {
    if (is_own_domain(opset.domain())) return opset.version();
  }
  // The first files had no list, and a model of other domains alone needs none of ONNX's.
  if (proto.ir_version() < 3 || proto.opset_import_size() > 0) return 1;
  throw damaged("it does not name its opset");
}

}  // namespace

std::optional<DType> onnx_dtype(int64_t type) {
  switch (type) {
    case TensorProto::FLOAT:
    case TensorProto::DOUBLE: return DType::float32;
    case TensorProto::FLOAT16: return DType::float16;
    case TensorProto::BFLOAT16: return DType::bfloat16;
    case TensorProto::UINT8: return DType::uint8;
    case TensorProto::INT8: return DType::int8;
    case TensorProto::INT16: return DType::int16;
    case TensorProto::INT32:
    case TensorProto::INT64:
    case TensorProto::UINT16:
    case TensorProto::UINT32:
    case TensorProto::UINT64:
    case TensorProto::BOOL: return DType::int32;
    default: return std::nullopt;
  }
}

bool is_onnx_bool(int64_t type) { return type == TensorProto::BOOL; }
bool is_onnx_uint16(int64_t type) { return type == TensorProto::UINT16; }

OnnxModel read_onnx_file(const Path& path) {
  auto proto = FilePieces(path).parse<onnx::ModelProto>();
  onnx::GraphProto& graph = *proto.mutable_graph();
  if (graph.output().empty()) throw damaged("it has no graph with an output");
  OnnxModel model;
  model.opset = opset_of(proto);
  ExternalData external(path);
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    model.nodes.push_back(read_node(node, model.nodes.size(), external));
  }
  for (onnx::FunctionProto& function : *proto.mutable_functions()) {
    const std::string prefix = is_own_domain(function.domain()) ? "" : function.domain() + ".";
    model.functions.emplace(prefix + function.name(), read_function(function, external));
  }
  std::set<std::string> initialized;
  for (const onnx::SparseTensorProto& sparse : graph.sparse_initializer()) {
    initialized.insert(sparse.values().name());
    model.initializers.push_back({sparse.values().name(), {}, false});
  }
  for (TensorProto& tensor : *graph.mutable_initializer()) {
    initialized.insert(
        model.initializers.emplace_back(read_tensor(std::move(tensor), external)).name);
  }
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (!initialized.contains(input.name())) model.inputs.push_back(read_value(input));
  }
  for (const onnx::ValueInfoProto& value : graph.value_info()) {
    model.stated[value.name()] = read_value(value);
  }
  for (const onnx::ValueInfoProto& output : graph.output()) {
    model.stated[output.name()] = read_value(output);
    model.outputs.push_back(output.name());
  }
  model.data_files = external.files_read();
  return model;
}

}  // namespace convrun
