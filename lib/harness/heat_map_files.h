#pragma once

#include <string>

#include "harness/result.h"
#include "io/file_claims.h"

namespace convrun {

// The files of --diff-image. The first map gets the very name, and further ones their stems after
// it.
class HeatMapFiles {
 public:
  explicit HeatMapFiles(Path asked_for) : asked_for_(std::move(asked_for)) {}

  void write(const std::string& stem, const Tensor& pixels, FileClaims& claims,
             LayerResult& result);

 private:
  Path asked_for_;
  std::string first_stem_;
};

}  // namespace convrun
