#pragma once

// Elements as a tensor file holds them, whatever its format.

#include <optional>
#include <string>

#include "core/tensor.h"

namespace convrun {

// What is known of a tensor before its file is read.
struct TensorHint {
  std::optional<DType> dtype;  // to convert to
  // For raw and text files, which do not say. Only where it is int64 do int64 files stay so.
  DType raw_dtype = DType::float32;
  std::optional<Shape> raw_shape;
  int64_t most_elements = kMaxElements;
  // Of a float64 file, it gets what the rounding took from each element.
  Tensor* remainder = nullptr;
  std::string* stored_code = nullptr;  // gets the file's own type, where it states one
};

// A type by NumPy's code for it, such as "f4": that very type, or the nearest that convrun has.
std::optional<DType> dtype_for(std::string_view code);

// "int64" for "i8".
std::string name_of_code(std::string_view code);

struct StoredTensor {
  std::string code;  // one that dtype_for() knows
  Shape shape;

  [[nodiscard]] int width() const { return code[1] - '0'; }
  // Throws past the limits.
  [[nodiscard]] uint64_t byte_count(const TensorHint& hint) const;
  // From that many little-endian bytes. A value that its new type cannot hold is an error.
  [[nodiscard]] Tensor decoded(Bytes bytes, const TensorHint& hint) const;
};

// The key that was asked for, or else the only one. Errors list the keys.
std::string choose_key(const std::vector<std::string>& keys, const std::string& wanted);

}  // namespace convrun
