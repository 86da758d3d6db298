#pragma once

// ONNX's TensorProto, which a .pb file holds alone.

#include "io/files.h"
#include "io/stored_tensor.h"

namespace onnx {
class TensorProto;
}

namespace convrun {

// Its elements of `width` bytes each, from whichever of its fields has them.
Bytes bytes_of(const onnx::TensorProto& proto, int64_t width);

Tensor read_tensor_proto(const Path& path, const TensorHint& hint);
void write_tensor_proto(const Path& path, const Tensor& tensor, const std::string& name);

}  // namespace convrun
