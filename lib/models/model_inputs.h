#pragma once

// What the command line feeds to a model.

#include <string>
#include <vector>

#include "models/model.h"
#include "models/operand.h"

namespace convrun {

inline constexpr int64_t kDynamic = -1;

struct DeclaredInput {
  std::string name;
  TensorInfo info;  // sizes may be kDynamic
  bool has_rank = true;
  Shape usual_shape;       // what dynamic sizes are without a file, if the model says
  std::string alias = {};  // in a TensorFlow Lite signature
};

struct FedInputs {
  std::vector<Operand> operands;  // random where no file was given
  std::vector<Path> files;
  std::vector<std::string> notes;
};

// `channels_first` is the format's habit. An image follows it unless the input's shape rules it
// out.
FedInputs feed_inputs(const std::vector<DeclaredInput>& inputs, const ModelOptions& options,
                      bool channels_first, Rounding rounding);

}  // namespace convrun
