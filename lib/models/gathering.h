#pragma once

// Both formats' operators that go by a tensor of indices. Axes and shapes are the model's.

#include "models/network_builder.h"

namespace convrun {

// The axis gives way to those of the indices, after the first `batch_axes`, which both share.
Operand gathered(NetworkBuilder& builder, const Operand& input, size_t axis, const Operand& indices,
                 int64_t batch_axes = 0);

// The indices' last axis lists a place along as many of the input's, after `batch_axes` shared
// ones.
Operand gathered_places(NetworkBuilder& builder, const Operand& input, const Operand& indices,
                        int64_t batch_axes = 0);

// An output for each index, which replaces the output's own place along the axis.
Operand gathered_elements(NetworkBuilder& builder, const Operand& input, size_t axis,
                          const Operand& indices);

// The input, with `updates` where gathered_places() would read. The indices must be known.
Operand scattered_places(NetworkBuilder& builder, const Operand& input, const Operand& indices,
                         const Operand& updates);

}  // namespace convrun
