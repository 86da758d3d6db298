#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/files.h"

namespace convrun {

// The files in which an .onnx model keeps its large tensors.
class ExternalData {
 public:
  explicit ExternalData(const Path& model);

  // `keys` are the tensor's own: its location, and perhaps its offset and length.
  Bytes read(std::map<std::string, std::string> keys, int64_t length);
  [[nodiscard]] const std::vector<Path>& files_read() const { return files_read_; }

 private:
  [[nodiscard]] Path file_at(const std::string& location) const;

  Path model_;
  std::vector<Path> files_read_;
};

}  // namespace convrun
