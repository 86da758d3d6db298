#include "models/onnx/file.h"

namespace convrun {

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

}  // namespace convrun
