#pragma once

#include "harness/result.h"
#include "io/files.h"

namespace convrun {

// One row for all the layers that ran on an input file. It has the first output, the layers' sums,
// and whatever went wrong on the way.
class FileRow {
 public:
  explicit FileRow(const Path& file);

  void add(LayerResult layer, bool is_result);
  void note(const std::string& text);
  LayerResult finish(const std::optional<Error>& error) &&;

 private:
  LayerResult row_;
};

}  // namespace convrun
