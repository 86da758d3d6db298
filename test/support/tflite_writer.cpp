#include "support/tflite_writer.h"

#include "support/shorthand.h"

namespace convrun::test {

int32_t TfliteWriter::add_tensor(const TensorInfo& info, const Tensor& data,
                                 flatbuffers::Offset<tflite::Sparsity> sparsity) {
  using tflite::ElementType;
  uint32_t buffer = 0;
  if (!data.empty()) {
    std::vector<uint8_t> bytes(data.bytes().size());
    std::memcpy(bytes.data(), data.bytes().data(), bytes.size());
    buffer = buffers_.size();
    buffers_.push_back(tflite::CreateBufferDirect(tables_, &bytes));
  }
  const std::vector<float> scales{info.quantization.scale};
  const std::vector<int64_t> zero_points{info.quantization.zero_point};
  const std::vector<int32_t> shape(info.shape.begin(), info.shape.end());
  const ElementType type = info.dtype == DType::float32 ? ElementType::FLOAT32
                           : info.dtype == DType::int8  ? ElementType::INT8
                           : info.dtype == DType::uint8 ? ElementType::UINT8
                                                        : ElementType::INT32;
  const auto quantization =
      tflite::CreateScalesDirect(tables_, nullptr, nullptr, &scales, &zero_points);
  tensors_.push_back(tflite::CreateTensorEntryDirect(tables_, &shape, type, buffer, nullptr,
                                                     quantization, false, sparsity));
  return static_cast<int32_t>(tensors_.size()) - 1;
}

int32_t TfliteWriter::input(const TensorInfo& info) {
  return inputs_.emplace_back(add_tensor(info, {}));
}

int32_t TfliteWriter::computed(DType dtype, Quantization quantization) {
  return add_tensor({dtype, {}, quantization}, {});
}

int32_t TfliteWriter::constant(const Tensor& data, Quantization quantization) {
  return add_tensor({data.dtype(), data.shape(), quantization}, data);
}

int32_t TfliteWriter::integers(const Shape& shape, const std::vector<double>& values) {
  return constant(tensor_of(DType::int32, shape, values));
}

int32_t TfliteWriter::sparse(const Shape& shape, const Tensor& values,
                             flatbuffers::Offset<tflite::Sparsity> sparsity) {
  return add_tensor({values.dtype(), shape, {}}, values, sparsity);
}

void TfliteWriter::add(tflite::Code code, const std::vector<int32_t>& inputs,
                       const std::vector<int32_t>& outputs, tflite::Options kind, Table options) {
  operators_.push_back(
      tflite::CreateOperatorDirect(tables_, codes_.size(), &inputs, &outputs, kind, options));
  codes_.push_back(tflite::CreateCodeEntry(tables_, 0, {}, 1, code));
}

std::string TfliteWriter::finish(int32_t output) {
  const std::vector outputs{output};
  const std::vector graphs{
      tflite::CreateSubgraphDirect(tables_, &tensors_, &inputs_, &outputs, &operators_)};
  tflite::FinishModelBuffer(
      tables_, tflite::CreateModelDirect(tables_, 3, &codes_, &graphs, nullptr, &buffers_));
  return {reinterpret_cast<const char*>(tables_.GetBufferPointer()), tables_.GetSize()};
}

}  // namespace convrun::test
