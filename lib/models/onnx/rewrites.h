#pragma once

// Changes to an ONNX graph before it is imported. A new operator has the index of the one that it
// comes from.

#include "models/model_part.h"
#include "models/onnx/file.h"

namespace convrun {

// Replaces each call of one of the model's own functions by its body.
void inline_functions(OnnxModel& model);

// Puts each operator after those that it reads from, and otherwise keeps their order.
void sort_nodes(OnnxModel& model);

// Rewrites each QLinear operator as DequantizeLinear, its float operator and QuantizeLinear, so
// that both forms of an 8-bit model take one path.
void expand_quantized_operators(OnnxModel& model);

// Marks each AveragePool between two pairs of QuantizeLinear and DequantizeLinear that have one
// reader each. By default on x86-64, ONNX Runtime turns such pairs from int8 to uint8. It marks
// none in a model with sums of products, whose default results differ from one CPU to another.
void mark_uint8_pools(OnnxModel& model);

// Makes the part's ends the model's inputs and outputs. The operators outside it stay.
ModelPart cut_out_part(OnnxModel& model, const ModelOptions& options);

// As ONNX Runtime does, makes two pairs of QuantizeLinear and DequantizeLinear in a row one, over
// the range that they share.
void merge_doubled_pairs(OnnxModel& model);

}  // namespace convrun
