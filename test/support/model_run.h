#pragma once

#include <string>

#include "core/tensor.h"
#include "support/shorthand.h"

namespace convrun::test {

struct ModelRun {
  Tensor output;
  std::string layers;  // their names, with spaces between

  [[nodiscard]] Numbers numbers() const { return numbers_of(output); }
};

// Runs a model file's bytes on the reference, and throws what loading it does. It also requires
// that the model gives the same once it is written out as a config.
ModelRun run_model(const std::string& extension, const std::string& bytes, const Tensor& input);

}  // namespace convrun::test
