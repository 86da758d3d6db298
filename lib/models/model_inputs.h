#pragma once

// What the command line feeds to a model.

#include <string>
#include <vector>

#include "io/image_input.h"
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
  bool has_dtype = true;
  bool is_inner = false;  // it is no input of the whole model
  bool is_needed = true;
};

struct FedPicture {
  Path file;
  ImageOptions options;
};

// The input of ModelOptions::open_file.
struct OpenOperand {
  size_t index = 0;
  decltype(OpenInput::read) read;
};

struct FedInputs {
  std::vector<Operand> operands;      // of those that are needed; random where no file was given
  std::optional<FedPicture> picture;  // of the first of them
  std::optional<OpenOperand> open;
  std::vector<Path> files;
  std::vector<std::string> notes;
};

std::string shape_text(const Shape& shape);
bool fits(const Shape& shape, const Shape& declared);

// `channels_first` is the format's habit. An image follows it unless the input's shape rules it
// out.
FedInputs feed_inputs(std::vector<DeclaredInput> inputs, const ModelOptions& options,
                      bool channels_first, Rounding rounding);

}  // namespace convrun
