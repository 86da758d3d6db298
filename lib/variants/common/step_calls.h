#pragma once

// Calls of kernels/common/steps.cl, whose numbers become the parameters of a StepCode.

#include <string>

#include "variants/common/rescale.h"
#include "variants/common/steps.h"

namespace convrun {

class StepCalls {
 public:
  // The braces fix the order in which the arguments take their parameters.
  static std::string call(std::string_view function, std::initializer_list<std::string> arguments);

  std::string parameter(int32_t word, bool is_real);
  std::string real(double value);
  std::string whole(int64_t value);
  std::string bounds(int64_t zero_point, IntegerRange range);

  // A product that no later sum is fused with.
  std::string rounded(const std::string& product);
  std::string centred(const std::string& stored, const TensorInfo& info);
  std::string dequantized(const std::string& stored, const TensorInfo& info);
  // To the step's output.
  std::string quantized(const std::string& real_value, const MapStep& step, IntegerRange range);

  // These take stored values, and a quantized slope as int32.
  std::string int16_arithmetic(const MapStep& step, const std::string& x, const std::string& y);
  std::string int16_prelu(const MapStep& step, const std::string& x, const std::string& slope);

 protected:
  StepCode code_;

 private:
  std::string less_zero(const std::string& stored, Quantization quantization);
  std::string rescaled(const std::string& steps, FixedPoint scale, Rounding rounding,
                       const std::string& within);

  int parameters_ = 0;
  std::string minus_zero_;
};

}  // namespace convrun
