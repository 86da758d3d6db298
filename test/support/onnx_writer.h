#pragma once

// Small .onnx files, for tests.

#include <map>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace onnx {
class GraphProto;
}

namespace convrun::test {

class OnnxWriter {
 public:
  explicit OnnxWriter(int64_t opset = 13) : opset_(opset) {}

  // Of floats. A size of -1 is dynamic.
  OnnxWriter& input(const std::string& name, const Shape& shape);
  OnnxWriter& output(const std::string& name);
  OnnxWriter& constant(const std::string& name, const Tensor& tensor);
  // Floats in another file.
  OnnxWriter& external(const std::string& name, const Shape& shape, const std::string& location,
                       int64_t offset = 0);
  // `inputs` and `outputs` have a space between the names.
  OnnxWriter& node(const std::string& type, const std::string& inputs, const std::string& outputs,
                   const std::map<std::string, Shape>& attributes = {});

  // In its body, an attribute "a=b" takes its value from the function's attribute b.
  OnnxWriter& function(const std::string& name, const std::string& input, const std::string& output,
                       const OnnxWriter& body, const std::map<std::string, Shape>& defaults = {});

  [[nodiscard]] std::string bytes() const;

 private:
  OnnxWriter& add(const onnx::GraphProto& part);

  int64_t opset_;
  std::string graph_;  // encoded, in which form messages merge by being joined
  std::vector<std::string> functions_;
};

}  // namespace convrun::test
