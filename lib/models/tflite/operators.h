#pragma once

// TensorFlow Lite's operators as layers. Its layouts are convrun's defaults, so nothing moves.

#include <map>

#include "models/network_builder.h"
#include "models/tflite/file.h"

namespace convrun {

// The tensors that inputs and operators have given so far, by their indices in the file.
using TfliteOperands = std::map<int64_t, Operand>;

// Adds the layers of an operator that has one output, and returns that.
Operand convert_operator(const TfliteFile& file, NetworkBuilder& builder,
                         const TfliteOperands& operands, const tflite::Operator& op);

}  // namespace convrun
