#pragma once

// Which of a model's inputs each --input and --input-shape is for.

#include "models/model_inputs.h"

namespace convrun {

// A file for each input, or an empty path. Files without a name go to the rest, in order, but an
// archive first goes to all those whose names it has.
std::vector<Path> assign_files(const std::vector<DeclaredInput>& inputs,
                               const std::vector<std::string>& arguments);

// Shapes without a name go to the inputs that have open sizes, in order.
void fix_shapes(std::vector<DeclaredInput>& inputs, const std::vector<std::string>& arguments);

}  // namespace convrun
