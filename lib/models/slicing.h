#pragma once

// What both formats' slices, splits and tiles come to. Axes and shapes are the model's.

#include "models/network_builder.h"
#include "ops/copy/slice.h"

namespace convrun {

// Every cell of each axis.
std::vector<Cells> all_cells(const Shape& shape);

// `cells` is for each axis. `dropped` are axes of one cell that the result is without.
Operand sliced(NetworkBuilder& builder, const Operand& input, const std::vector<Cells>& cells,
               const std::vector<size_t>& dropped = {});

// A slice for each size.
std::vector<Operand> split_along(NetworkBuilder& builder, const Operand& input, size_t axis,
                                 const Shape& sizes);

// There may be more repeats than axes.
Operand tiled(NetworkBuilder& builder, const Operand& input, const Shape& repeats);

}  // namespace convrun
