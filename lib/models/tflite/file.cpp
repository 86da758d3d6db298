#include "models/tflite/file.h"

#include <algorithm>

#include "models/constants.h"
#include "models/tflite/sparse.h"

namespace convrun {
namespace {

constexpr uint64_t kLargestFile = uint64_t{1} << 36;
constexpr uint32_t kFormatVersion = 3;

template <typename Table>
const Table& item_of(const flatbuffers::Vector<flatbuffers::Offset<Table>>* list, int64_t index,
                     std::string_view noun) {
  if (list == nullptr || index < 0 || index >= list->size()) {
    throw damaged(formatted("it has no {} {}", noun, index));
  }
  return *list->Get(index);
}

// The verifier does not check that a vector of 64-bit values is aligned for them.
template <typename Value>
Value unaligned(const void* values, size_t index) {
  Value value{};
  std::memcpy(&value, static_cast<const std::byte*>(values) + index * sizeof value, sizeof value);
  return value;
}

std::optional<DType> dtype_of(tflite::ElementType type) {
  switch (type) {
    case tflite::ElementType::FLOAT64:
    case tflite::ElementType::FLOAT32: return DType::float32;
    case tflite::ElementType::FLOAT16: return DType::float16;
    case tflite::ElementType::BFLOAT16: return DType::bfloat16;
    case tflite::ElementType::UINT8: return DType::uint8;
    case tflite::ElementType::INT4:
    case tflite::ElementType::INT8: return DType::int8;
    case tflite::ElementType::INT16: return DType::int16;
    case tflite::ElementType::BOOL:
    case tflite::ElementType::UINT16:
    case tflite::ElementType::UINT32:
    case tflite::ElementType::INT32:
    case tflite::ElementType::INT64: return DType::int32;
  }
  return std::nullopt;
}

int64_t bits_in(tflite::ElementType type) {
  switch (type) {
    case tflite::ElementType::INT4: return 4;
    case tflite::ElementType::BOOL: return 8;
    case tflite::ElementType::UINT16: return 16;
    case tflite::ElementType::FLOAT64:
    case tflite::ElementType::INT64: return 64;
    default: return int64_t{8} * size_of(*dtype_of(type));
  }
}

// Of a type that no tensor of convrun's has.
double foreign_element(tflite::ElementType type, const std::byte* data, int64_t i) {
  switch (type) {
    case tflite::ElementType::INT4:
      return ((std::to_integer<int>(data[i / 2]) >> i % 2 * 4 & 15) ^ 8) - 8;
    case tflite::ElementType::BOOL: return unaligned<uint8_t>(data, i);
    case tflite::ElementType::UINT16: return unaligned<uint16_t>(data, i);
    case tflite::ElementType::UINT32: return unaligned<uint32_t>(data, i);
    case tflite::ElementType::FLOAT64: return unaligned<double>(data, i);
    default: return static_cast<double>(unaligned<int64_t>(data, i));
  }
}

// As a vector.
Tensor stored_elements(tflite::ElementType type, std::span<const std::byte> data, int64_t most) {
  const DType dtype = *dtype_of(type);
  const int64_t count = std::ssize(data) * 8 / bits_in(type);
  if (bits_in(type) == int64_t{8} * size_of(dtype) && type != tflite::ElementType::UINT32)
    return {dtype, {count}, {data.begin(), data.end()}};
  Tensor tensor(dtype, {std::min(count, most)});
  for (int64_t i = 0; i < tensor.size(); ++i)
    set_saturated(tensor, i, foreign_element(type, data.data(), i));
  return tensor;
}

void read_scales(const tflite::Scales* given, Operand& operand) {
  const DType dtype = operand.info.dtype;
  // A bias's scale follows from the other two, and converters leave odd ones there.
  if (given == nullptr || given->scales() == nullptr || is_float(dtype) || dtype == DType::int32) {
    return;
  }
  const size_t zero_points = given->zero_points() == nullptr ? 0 : given->zero_points()->size();
  std::vector<Quantization> list;
  for (const float scale : *given->scales()) {
    const int64_t zero_point = zero_points == 0 ? 0
                                                : unaligned<int64_t>(given->zero_points()->Data(),
                                                                     list.size() % zero_points);
    list.push_back({scale, static_cast<int32_t>(range_of(DType::int32).clamp(zero_point))});
  }
  if (list.size() > 1 || (list.size() == 1 && list.front().scale != 0)) {
    operand.set_quantization(list, given->axis());
  }
}

}  // namespace

std::vector<int64_t> list_of(const flatbuffers::Vector<int32_t>* list) {
  if (list == nullptr) return {};
  return {list->begin(), list->end()};
}

TfliteFile::TfliteFile(const Path& path) : bytes_(read_file(path, kLargestFile)) {
  const auto* start = reinterpret_cast<const uint8_t*>(bytes_.data());
  if (bytes_.size() < 2 * sizeof(uint32_t) || !tflite::ModelBufferHasIdentifier(start)) {
    throw Error("this is not a TensorFlow Lite model, or its start is damaged",
                "Download or export it again.");
  }
  flatbuffers::Verifier verifier(start,
                                 std::min<size_t>(bytes_.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (!tflite::VerifyModelBuffer(verifier)) throw damaged("its tables point outside the file");
  model_ = tflite::GetModel(start);
  if (model_->version() != kFormatVersion) {
    throw Error(formatted("the model's format has version {}, and convrun reads version {}",
                          model_->version(), kFormatVersion),
                "Export it again.");
  }
  graph_ = &item_of(model_->subgraphs(), 0, "subgraph");
  if (graph_->operators() == nullptr) throw damaged("it has no operators");
}

tflite::Code TfliteFile::code_of(const tflite::Operator& op) const {
  const tflite::CodeEntry& code = item_of(model_->codes(), op.code_index(), "operator code");
  return std::max(code.code(), static_cast<tflite::Code>(code.short_code()));
}

std::string TfliteFile::name_of(const tflite::Operator& op) const {
  const tflite::Code code = code_of(op);
  const flatbuffers::String* custom = model_->codes()->Get(op.code_index())->custom_name();
  if (code == tflite::Code::CUSTOM && custom != nullptr) return custom->str();
  const std::string name = tflite::EnumNameCode(code);
  return name.empty() ? formatted("the operator of code {}", static_cast<int>(code)) : name;
}

const tflite::TensorEntry& TfliteFile::entry(int64_t tensor) const {
  return item_of(graph_->tensors(), tensor, "tensor");
}

std::span<const std::byte> TfliteFile::data_of(const tflite::Buffer& buffer) const {
  if (buffer.data() != nullptr) {
    return std::as_bytes(std::span(buffer.data()->data(), buffer.data()->size()));
  }
  if (buffer.offset() > bytes_.size() || buffer.size() > bytes_.size() - buffer.offset()) {
    throw damaged("a tensor's data lies past the end of the file");
  }
  return std::span(bytes_).subspan(buffer.offset(), buffer.size());
}

std::string TfliteFile::obstacle(int64_t tensor) const {
  constexpr uint8_t kBlockwise = 2;
  const tflite::Scales* scales = entry(tensor).quantization();
  if (scales != nullptr && scales->details_kind() != 0) {
    return scales->details_kind() == kBlockwise ? "with blockwise quantization"
                                                : "with custom quantization";
  }
  const tflite::ElementType type = entry(tensor).type();
  // These are held in a wider type, whose range a result would have.
  const bool is_widened = type == tflite::ElementType::INT4 || type == tflite::ElementType::UINT16;
  if (is_widened && data_of(item_of(model_->buffers(), entry(tensor).buffer(), "buffer")).empty())
    return "on a computed tensor of this type";
  return dtype_of(type) ? "" : formatted("on tensors of type {}", static_cast<int>(type));
}

Tensor TfliteFile::long_values(int64_t tensor) const {
  const tflite::TensorEntry& given = entry(tensor);
  if (given.type() != tflite::ElementType::INT64 || given.sparsity() != nullptr) return {};
  const auto data = data_of(item_of(model_->buffers(), given.buffer(), "buffer"));
  if (data.empty()) return {};
  Tensor values(DType::int64, {std::ssize(data) / 8});
  for (int64_t i = 0; i < values.size(); ++i)
    values.set_integer(i, range_of(DType::int64).clamp(unaligned<int64_t>(data.data(), i)));
  return values;
}

bool TfliteFile::is_bool(int64_t tensor) const {
  return entry(tensor).type() == tflite::ElementType::BOOL;
}

Operand TfliteFile::stated(int64_t tensor) const {
  const tflite::TensorEntry& given = entry(tensor);
  Operand operand;
  operand.name = name_of(tensor);
  operand.info = {dtype_of(given.type()).value_or(DType::int32), list_of(given.shape()), {}};
  operand.order = plain_order(operand.info.shape.size());
  if (!obstacle(tensor).empty()) return operand;
  read_scales(given.quantization(), operand);

  // Buffer 0 is the empty one.
  if (given.buffer() == 0) return operand;
  const auto data = data_of(item_of(model_->buffers(), given.buffer(), "buffer"));
  if (data.empty()) return operand;
  const TensorInfo& info = operand.info;
  if (given.sparsity() == nullptr &&
      std::ssize(data) != (info.size() * bits_in(given.type()) + 7) / 8) {
    throw damaged(
        formatted("tensor \"{}\", {}, has {} bytes", operand.name, to_string(info), data.size()));
  }
  const Tensor values = stored_elements(given.type(), data, info.size());
  operand.data = given.sparsity() == nullptr ? values.reshaped(info.shape)
                                             : densified(*given.sparsity(), values, info.shape);
  return operand;
}

DeclaredInput TfliteFile::declared(int64_t tensor) const {
  const Operand operand = stated(tensor);
  DeclaredInput input{operand.name, operand.info, true, operand.info.shape};
  const Shape signature = list_of(entry(tensor).signature());
  if (signature.size() == operand.rank()) input.info.shape = signature;
  input.alias = alias_of(tensor);
  return input;
}

std::string TfliteFile::name_of(int64_t tensor) const {
  const flatbuffers::String* name = entry(tensor).name();
  return name != nullptr && name->size() > 0 ? name->str() : formatted("tensor {}", tensor);
}

std::string TfliteFile::alias_of(int64_t tensor) const {
  if (model_->signatures() == nullptr) return {};
  for (const tflite::Signature* named : *model_->signatures()) {
    for (const auto* list : {named->inputs(), named->outputs()}) {
      if (named->subgraph() != 0 || list == nullptr) continue;
      for (const tflite::Alias* alias : *list) {
        if (alias->tensor() == tensor && alias->name() != nullptr) return alias->name()->str();
      }
    }
  }
  return {};
}

}  // namespace convrun
