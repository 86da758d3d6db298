#pragma once

// Small .tflite files, for tests.

#include <tflite_generated.h>

#include <string>
#include <vector>

#include "core/tensor.h"
#include "core/tensor_info.h"

namespace convrun::test {

// Tensors are known by the indices that its functions return.
class TfliteWriter {
 public:
  using Table = flatbuffers::Offset<void>;

  // For the tables of options and sparsity.
  flatbuffers::FlatBufferBuilder& tables() { return tables_; }

  int32_t input(const TensorInfo& info);
  int32_t computed(DType dtype = DType::float32, Quantization quantization = {});
  int32_t constant(const Tensor& data, Quantization quantization = {});
  int32_t integers(const Shape& shape, const std::vector<double>& values);
  int32_t sparse(const Shape& shape, const Tensor& values,
                 flatbuffers::Offset<tflite::Sparsity> sparsity);

  void add(tflite::Code code, const std::vector<int32_t>& inputs,
           const std::vector<int32_t>& outputs, tflite::Options kind = tflite::Options::NONE,
           Table options = {});

  std::string finish(int32_t output);

 private:
  int32_t add_tensor(const TensorInfo& info, const Tensor& data,
                     flatbuffers::Offset<tflite::Sparsity> sparsity = {});

  flatbuffers::FlatBufferBuilder tables_;
  std::vector<flatbuffers::Offset<tflite::TensorEntry>> tensors_;
  std::vector<flatbuffers::Offset<tflite::Buffer>> buffers_{tflite::CreateBuffer(tables_)};
  std::vector<flatbuffers::Offset<tflite::CodeEntry>> codes_;
  std::vector<flatbuffers::Offset<tflite::Operator>> operators_;
  std::vector<int32_t> inputs_;
};

}  // namespace convrun::test
