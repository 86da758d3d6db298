#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "core/dtype.h"
#include "core/half.h"
#include "core/memory.h"
#include "core/shape.h"

namespace convrun {

// A dense array on the host, in C order. Copies share their elements, so a tensor is only written
// to by whoever has just made it.
class Tensor {
 public:
  Tensor() = default;
  // Filled with zeros.
  Tensor(DType dtype, Shape shape);
  Tensor(DType dtype, Shape shape, Bytes bytes);

  [[nodiscard]] bool empty() const { return bytes_ == nullptr; }
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return *bytes_; }
  [[nodiscard]] std::span<std::byte> writable_bytes() { return *bytes_; }

  // A double holds every value of every type exactly.
  [[nodiscard]] double at(int64_t index) const {
    switch (dtype_) {
      case DType::float32: return load<float>(index);
      case DType::float16: return half_to_float(load<uint16_t>(index));
      case DType::bfloat16: return bfloat16_to_float(load<uint16_t>(index));
      case DType::uint8: return load<uint8_t>(index);
      case DType::int8: return load<int8_t>(index);
      case DType::int16: return load<int16_t>(index);
      case DType::int64: return static_cast<double>(load<int64_t>(index));
      case DType::int32: break;
    }
    return load<int32_t>(index);
  }
  [[nodiscard]] int64_t integer_at(int64_t index) const { return static_cast<int64_t>(at(index)); }

  // Floats are rounded to nearest. An integer must fit the type.
  void set(int64_t index, double value) {
    switch (dtype_) {
      case DType::float32: return store(index, static_cast<float>(value));
      case DType::float16: return store(index, half_from_double(value));
      case DType::bfloat16: return store(index, bfloat16_from_double(value));
      case DType::uint8: return store(index, static_cast<uint8_t>(value));
      case DType::int8: return store(index, static_cast<int8_t>(value));
      case DType::int16: return store(index, static_cast<int16_t>(value));
      case DType::int32: return store(index, static_cast<int32_t>(value));
      case DType::int64: return store(index, static_cast<int64_t>(value));
    }
  }
  void set_integer(int64_t index, int64_t value) { set(index, static_cast<double>(value)); }

  [[nodiscard]] Tensor reshaped(Shape shape) const;
  // Axis i of the result is axis order[i] of this tensor.
  [[nodiscard]] Tensor transposed(const std::vector<size_t>& order) const;
  // Repeats axes of size 1. The shape has this tensor's rank.
  [[nodiscard]] Tensor broadcast(const Shape& shape) const;
  // Between float types values are rounded. Any other change of a value is an error.
  [[nodiscard]] Tensor converted(DType dtype) const;

 private:
  template <typename Element>
  [[nodiscard]] Element load(int64_t index) const {
    Element value;
    std::memcpy(&value, bytes_->data() + index * sizeof value, sizeof value);
    return value;
  }
  template <typename Element>
  void store(int64_t index, Element value) {
    std::memcpy(bytes_->data() + index * sizeof value, &value, sizeof value);
  }
  [[nodiscard]] Tensor gathered(const Shape& shape, const Shape& strides) const;

  DType dtype_ = DType::float32;
  Shape shape_;
  int64_t size_ = 0;
  std::shared_ptr<Bytes> bytes_;
};

// Tensor::set for a value from outside. It throws unless the value is kept exactly, or
// `may_round` and the tensor holds floats.
void set_checked(Tensor& tensor, int64_t index, double value, bool may_round);

}  // namespace convrun
