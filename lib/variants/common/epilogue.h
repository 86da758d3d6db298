#pragma once

// The host's half of kernels/common/epilogue.cl.

#include <array>
#include <optional>
#include <vector>

#include "common/arguments.h"
#include "numerics/byte_mapping.h"
#include "numerics/fixed_point.h"
#include "ops/layer.h"
#include "plan/plan.h"

namespace convrun {

// An epilogue's constants in device memory, and the argument that goes with them.
struct PlacedEpilogue {
  BufferRef constants;
  Epilogue argument;
};

class EpiloguePlan {
 public:
  // Of a convolution, a float activation or a requantize layer. A slope gives one channel for each
  // of its values.
  explicit EpiloguePlan(const Layer& layer);
  explicit EpiloguePlan(const MapStep& step);

  void define_in(Program& program) const;
  // For a program that is compiled for one layer anyway: leaves out a float clamp that is idle.
  void specialise(Program& program) const;
  // Whether the result needs no clamp but that of its type.
  [[nodiscard]] bool only_saturates() const { return only_saturates_; }
  // Whether results are bytes from a table, which count as unsigned whatever their type.
  [[nodiscard]] bool gives_raw_bytes() const { return table_.has_value(); }
  [[nodiscard]] int64_t channels() const { return std::ssize(channels_); }

  // Column i of the constants is channel order[i]; -1 leaves it unused. `corrections`, where
  // given, has an amount to add to each column's sums.
  PlacedEpilogue place(Plan& plan, const std::vector<int64_t>& order,
                       const std::vector<int64_t>& corrections = {}) const;

 private:
  using Channel = std::array<int32_t, 4>;  // bias, first, second, third

  void set_float(const Activation& activation, const Tensor& bias);
  void set_convolution(const Layer& layer);
  void set_requantize(const Requantize& requantize, Rounding rounding);
  void set_fixed_point(const std::vector<FixedPoint>& scales, bool rounds_once);
  bool set_bounded(const Convolution& conv, const std::vector<FixedPoint>& scales);

  std::map<std::string, std::string> defines_;
  std::vector<Channel> channels_;
  Epilogue argument_{};
  std::optional<ByteTable> table_;
  int64_t bias_factor_ = 1;
  bool only_saturates_ = false;
};

// The channel order of groups of `outputs` channels, each padded to a multiple of `block`.
std::vector<int64_t> blocked_order(int64_t groups, int64_t outputs, int64_t block);

}  // namespace convrun
