#pragma once

#include <string>
#include <vector>

#include "core/tensor.h"
#include "core/tensor_info.h"

namespace convrun {

using Order = std::vector<size_t>;

Order plain_order(size_t rank);
// Of a model whose channels are its axis 1.
Order channels_last_order(size_t rank);
Order inverse_of(const Order& order);
// Once the axes that are stored at these places are gone.
Order order_without(const Order& order, const std::vector<int64_t>& places);

// In the name of a tensor that an importer made up, it keeps that apart from the model's own.
inline constexpr char kHiddenMark = '\0';

enum class Origin { constant, given, random, layer };

// A model's tensor, while the model is imported.
struct Operand {
  std::string name;  // the model's
  Origin origin = Origin::constant;
  Tensor data;            // of a constant, or of an input that the user gave
  size_t index = 0;       // of its layer, or among the model's inputs and stand-ins
  TensorInfo info;        // as it is stored
  Order order;            // stored axis i is the model's axis order[i]
  bool is_guess = false;  // it descends from a skipped operator

  // In place of the info's quantization, where it varies along one of the model's axes.
  std::vector<Quantization> channels;
  size_t channel_axis = 0;
  // The model means the real values that these integers stand for.
  bool is_dequantized = false;
  DType real_dtype = DType::float32;  // of those
  // It is a quantized uint16, stored as an int16 that is less by 2^15.
  bool is_lowered = false;

  static Operand of(const Tensor& constant);

  [[nodiscard]] bool is_constant() const { return origin == Origin::constant; }
  [[nodiscard]] bool is_known() const { return !data.empty(); }
  [[nodiscard]] uint64_t seed() const { return index + 1; }  // of random data
  // As it is stored, unless it is a layer's.
  [[nodiscard]] Tensor fed() const;
  [[nodiscard]] size_t rank() const { return order.size(); }
  // These two are in the model's order.
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Tensor values() const;
  [[nodiscard]] std::vector<int64_t> integers() const;
  // As floats, if it has scales.
  [[nodiscard]] Tensor real_values() const;

  // The same storage, as a tensor whose axis i is this one's axis axes[i].
  [[nodiscard]] Operand permuted(const Order& axes) const;
  // Where one of the model's axes is stored. A negative one counts from the end.
  [[nodiscard]] size_t stored_axis(int64_t axis) const;
  [[nodiscard]] int64_t place_of(int64_t axis) const {
    return static_cast<int64_t>(stored_axis(axis));
  }
  [[nodiscard]] std::vector<int64_t> places_of(const std::vector<int64_t>& axes) const;
  void set_quantization(std::vector<Quantization> list, int64_t axis);
};

// Something that a valid model may do, but convrun cannot.
class Unsupported : public Error {
 public:
  // `detail` follows the operator's name, as in "with antialiasing".
  explicit Unsupported(std::string detail = {})
      : Error("is not supported"), detail_(std::move(detail)) {}

  [[nodiscard]] const std::string& detail() const { return detail_; }

 private:
  std::string detail_;
};

// For a file that breaks its format's rules.
Error damaged(const std::string& problem);

}  // namespace convrun
