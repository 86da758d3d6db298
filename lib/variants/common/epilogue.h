#pragma once

// The host's half of kernels/common/epilogue.cl.

#include <optional>
#include <vector>

#include "variants/common/rescale.h"
#include "variants/common/steps.h"

namespace convrun {

// An epilogue's constants in device memory, and the argument that goes with them.
struct PlacedEpilogue {
  BufferRef constants;
  Epilogue argument;
};

class EpiloguePlan {
 public:
  // Of a convolution whose steps' constants vary only by channel.
  explicit EpiloguePlan(const Layer& layer);

  void define_in(Program& program) const;
  // For a program that is compiled for one layer anyway.
  void specialise(Program& program) const { code_.specialise(program); }
  // The activation and the fused steps.
  [[nodiscard]] const StepCode& code() const { return code_; }
  // Whether the result needs no clamp but that of its type.
  [[nodiscard]] bool only_saturates() const { return only_saturates_; }
  // Whether results are bytes from a table, which count as unsigned whatever their type.
  [[nodiscard]] bool gives_raw_bytes() const { return code_.ends_in_table; }
  [[nodiscard]] int64_t table_bytes() const { return std::ssize(code_.tables); }

  // A kernel may have another form of it, with the same results.
  [[nodiscard]] const RescaleConstants& rescale() const { return rescale_; }
  void set_rescale(RescaleConstants rescale) { rescale_ = std::move(rescale); }

  // Column i of the constants is channel order[i]; -1 leaves it unused. `corrections`, where
  // given, has an amount to add to each column's sums.
  PlacedEpilogue place(Plan& plan, const std::vector<int64_t>& order,
                       const std::vector<int64_t>& corrections = {}) const;

 private:
  RescaleConstants rescale_;
  StepCode code_;
  std::optional<DType> operand_;
  bool only_saturates_ = false;
};

// The channel order of groups of `outputs` channels, each padded to a multiple of `block`.
std::vector<int64_t> blocked_order(int64_t groups, int64_t outputs, int64_t block);

}  // namespace convrun
