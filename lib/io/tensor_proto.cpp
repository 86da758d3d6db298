#include "io/tensor_proto.h"

#include <onnx.pb.h>

#include <algorithm>
#include <map>

namespace convrun {
namespace {

using onnx::TensorProto;

// To NumPy's codes.
const std::map<int, std::string> kProtoTypes{
    {TensorProto::BOOL, "b1"},    {TensorProto::UINT8, "u1"},  {TensorProto::INT8, "i1"},
    {TensorProto::UINT16, "u2"},  {TensorProto::INT16, "i2"},  {TensorProto::UINT32, "u4"},
    {TensorProto::INT32, "i4"},   {TensorProto::UINT64, "u8"}, {TensorProto::INT64, "i8"},
    {TensorProto::FLOAT16, "f2"}, {TensorProto::FLOAT, "f4"},  {TensorProto::DOUBLE, "f8"},
    {TensorProto::BFLOAT16, "V2"}};

// The first `width` bytes of each value.
template <typename Values>
Bytes packed(const Values& values, int64_t width) {
  Bytes bytes(values.size() * width);
  for (int i = 0; i < values.size(); ++i) std::memcpy(&bytes[i * width], &values[i], width);
  return bytes;
}

}  // namespace

Bytes bytes_of(const TensorProto& proto, int64_t width) {
  if (const auto raw = as_bytes(proto.raw_data()); !raw.empty()) return {raw.begin(), raw.end()};
  switch (proto.data_type()) {
    case TensorProto::FLOAT: return packed(proto.float_data(), width);
    case TensorProto::DOUBLE: return packed(proto.double_data(), width);
    case TensorProto::INT64: return packed(proto.int64_data(), width);
    case TensorProto::UINT32:
    case TensorProto::UINT64: return packed(proto.uint64_data(), width);
    default: return packed(proto.int32_data(), width);
  }
}

Tensor read_tensor_proto(const Path& path, const TensorHint& hint) {
  const std::string remedy = "Save it again with onnx.save_tensor, or as .npy.";
  TensorProto proto;
  if (const Bytes file = read_file(path, INT32_MAX);
      !proto.ParseFromArray(file.data(), static_cast<int>(file.size())) || !proto.has_data_type()) {
    throw Error("is not an ONNX TensorProto, or is cut short", remedy);
  }
  if (proto.data_location() == TensorProto::EXTERNAL || proto.has_segment()) {
    throw Error("keeps its elements in other files", remedy);
  }
  const auto type = kProtoTypes.find(proto.data_type());
  if (type == kProtoTypes.end() || !dtype_for(type->second)) {
    throw Error(formatted("has elements of ONNX's type {}", proto.data_type()),
                "Save them as float32.");
  }
  const StoredTensor stored{type->second, {proto.dims().begin(), proto.dims().end()}};
  Bytes bytes = bytes_of(proto, stored.width());
  if (stored.byte_count(hint) != bytes.size()) {
    throw Error(formatted("is damaged: the shape {} takes {} bytes, and there are {}",
                          to_string(stored.shape), stored.byte_count(hint), bytes.size()),
                remedy);
  }
  return stored.decoded(std::move(bytes), hint);
}

void write_tensor_proto(const Path& path, const Tensor& tensor, const std::string& name) {
  const auto type = std::ranges::find_if(kProtoTypes, [&](const auto& entry) {
    return entry.second == traits_of(tensor.dtype()).npy_code;
  });
  TensorProto proto;
  proto.set_name(name);
  proto.set_data_type(type->first);
  for (const int64_t size : tensor.shape()) proto.add_dims(size);
  proto.set_raw_data(tensor.bytes().data(), tensor.bytes().size());
  if (proto.ByteSizeLong() > INT32_MAX) throw Error("holds at most 2 GiB", "Write an .npy file.");
  write_file(path, proto.SerializeAsString());
}

}  // namespace convrun
