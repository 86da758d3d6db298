#pragma once

// Views, on the host.

#include "core/tensor.h"
#include "core/tensor_info.h"

namespace convrun {

// The tensor that lies in `storage` as its view says.
Tensor read_view(const Tensor& storage, const TensorInfo& info);
void write_view(Tensor& storage, const TensorInfo& info, const Tensor& elements);

}  // namespace convrun
