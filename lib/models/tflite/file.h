#pragma once

#include <tflite_generated.h>

#include <string>
#include <vector>

#include "io/files.h"
#include "models/model_inputs.h"
#include "models/operand.h"

namespace convrun {

// The main subgraph of a verified .tflite file. Indices are checked as they are used.
class TfliteFile {
 public:
  explicit TfliteFile(const Path& path);
  // It points into its own bytes.
  TfliteFile(const TfliteFile&) = delete;
  TfliteFile& operator=(const TfliteFile&) = delete;

  [[nodiscard]] const tflite::Subgraph& graph() const { return *graph_; }
  [[nodiscard]] tflite::Code code_of(const tflite::Operator& op) const;
  [[nodiscard]] std::string name_of(const tflite::Operator& op) const;

  [[nodiscard]] std::string name_of(int64_t tensor) const;
  // Its name in a signature, if it has one.
  [[nodiscard]] std::string alias_of(int64_t tensor) const;

  // Why convrun cannot take the tensor, as Unsupported says it. Empty if it can.
  [[nodiscard]] std::string obstacle(int64_t tensor) const;
  // Empty, unless it is a dense int64 constant.
  [[nodiscard]] Tensor long_values(int64_t tensor) const;
  [[nodiscard]] bool is_bool(int64_t tensor) const;
  // A tensor as the file states it, with data if it is a constant.
  [[nodiscard]] Operand stated(int64_t tensor) const;
  [[nodiscard]] DeclaredInput declared(int64_t tensor) const;

 private:
  [[nodiscard]] const tflite::TensorEntry& entry(int64_t tensor) const;
  [[nodiscard]] std::span<const std::byte> data_of(const tflite::Buffer& buffer) const;

  Bytes bytes_;
  const tflite::Model* model_ = nullptr;
  const tflite::Subgraph* graph_ = nullptr;
};

// An absent list is empty.
std::vector<int64_t> list_of(const flatbuffers::Vector<int32_t>* list);

}  // namespace convrun
