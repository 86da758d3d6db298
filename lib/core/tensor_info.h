#pragma once

#include <string>

#include "core/dtype.h"
#include "core/shape.h"

namespace convrun {

// real = scale * (stored - zero_point). A scale of 0 means that none was given.
struct Quantization {
  float scale = 0;
  int32_t zero_point = 0;

  [[nodiscard]] bool has_scale() const { return scale > 0; }
  bool operator==(const Quantization&) const = default;
};

// Where a tensor lies in a device's buffer, in elements. A row is a run along the last axis: a
// pixel, where channels are last. The offset and the pitch are whole numbers of kViewAlignment
// bytes. So is a pitched row, but in the output of a convolution, which may then overwrite the rest
// of the row's last such unit.
struct View {
  int64_t offset = 0;
  int64_t pitch = 0;  // from one row to the next; 0 where they touch

  bool operator==(const View&) const = default;
};
inline constexpr int64_t kViewAlignment = 16;

// Everything about a tensor but its elements.
struct TensorInfo {
  DType dtype = DType::float32;
  Shape shape;
  Quantization quantization;
  View view = {};  // only a runtime's layers have another than this

  [[nodiscard]] bool is_view() const { return view != View(); }
  [[nodiscard]] int64_t row_length() const { return shape.empty() ? 1 : shape.back(); }
  [[nodiscard]] int64_t pitch() const { return view.pitch != 0 ? view.pitch : row_length(); }
  // Elements between neighbours along each axis, in its buffer.
  [[nodiscard]] Shape strides() const {
    Shape padded = shape;
    if (!padded.empty()) padded.back() = pitch();
    return strides_of(padded);
  }
  // Elements from the buffer's start to the tensor's end.
  [[nodiscard]] int64_t reach() const {
    return view.offset + (size() / row_length() - 1) * pitch() + row_length();
  }
  [[nodiscard]] int64_t size() const { return element_count(shape); }
  [[nodiscard]] int64_t byte_size() const { return size() * size_of(dtype); }
};

// "uint8[1,56,56,64]"
inline std::string to_string(const TensorInfo& info) {
  return std::string(name_of(info.dtype)) + to_string(info.shape);
}

}  // namespace convrun
