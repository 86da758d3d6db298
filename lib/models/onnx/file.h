#pragma once

// An .onnx file as plain data.

#include <map>
#include <string>
#include <vector>

#include "io/files.h"
#include "models/model_inputs.h"

namespace convrun {

// Wider integers and booleans become int32, saturated, and doubles become float32.
struct OnnxTensor {
  std::string name;
  Tensor data;  // empty for a tensor of no elements, and for one that is not usable
  bool is_usable = true;
  bool is_uint16 = false;
};

// A single number is a list of one.
struct OnnxAttribute {
  std::vector<int64_t> integers;
  std::vector<float> reals;
  std::string text;
  OnnxTensor tensor;
  std::string reference;  // in a function: the attribute of its caller that gives the value
};

struct OnnxNode {
  size_t index = 0;  // in the file
  std::string type;  // after its domain, unless that is ONNX's own
  std::vector<std::string> inputs, outputs;
  std::map<std::string, OnnxAttribute> attributes;
  std::vector<std::string> captured = {};  // what the operators of its subgraphs read
  bool moves_to_uint8 = false;             // as mark_uint8_pools() finds

  [[nodiscard]] bool has(const std::string& name) const { return attributes.contains(name); }
  // Empty where the input is left out.
  [[nodiscard]] std::string input(size_t place) const {
    return place < inputs.size() ? inputs[place] : "";
  }
  [[nodiscard]] const OnnxAttribute& attribute(const std::string& name) const;
  [[nodiscard]] int64_t integer(const std::string& name, int64_t otherwise) const;
  [[nodiscard]] float real(const std::string& name, float otherwise) const;
  [[nodiscard]] std::string text(const std::string& name, const std::string& otherwise) const;
};

struct OnnxValue : DeclaredInput {
  bool is_usable = true;
  bool is_uint16 = false;
  bool holds_sizes = false;  // it is int64, which only shapes and indices are
  bool is_empty = false;     // a list of none of those
};

struct OnnxFunction {
  std::vector<std::string> inputs, outputs;
  std::map<std::string, OnnxAttribute> defaults;
  std::vector<OnnxNode> nodes;
};

struct OnnxModel {
  int64_t opset = 0;
  std::vector<OnnxNode> nodes;
  std::vector<OnnxTensor> initializers;
  std::vector<OnnxValue> inputs;  // without the initializers
  std::vector<std::string> outputs;
  std::map<std::string, OnnxValue> stated;  // what the file says of other tensors
  std::multimap<std::string, OnnxFunction>
      functions;  // by the type of the operators that call them
  std::vector<Path> data_files;
};

OnnxModel read_onnx_file(const Path& path);

// By TensorProto's number for it.
std::optional<DType> onnx_dtype(int64_t type);
bool is_onnx_bool(int64_t type);
bool is_onnx_uint16(int64_t type);

}  // namespace convrun
