#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/map/activation.h"

namespace convrun {

// An activation with every step in the precision Real: double for the reference, and float for
// 8-bit tables, as the frameworks make them. PReLU takes its slope as `a`.
template <typename Real>
Real evaluate(Function function, Real x, Real a, Real b) {
  const auto clamp = [](Real value, Real low, Real high) {
    return value < low ? low : value > high ? high : value;
  };
  // A closed gate gives 0 even for an infinite x.
  const auto gated = [x](Real gate) { return gate == 0 ? Real{0} : x * gate; };
  const auto sigmoid = [](Real value) { return 1 / (1 + std::exp(-value)); };
  const auto softplus = [x] { return std::max(x, Real{0}) + std::log1p(std::exp(-std::abs(x))); };
  switch (function) {
    case Function::identity:
    case Function::relu:
    case Function::relu6:
    case Function::clip: return clamp(x, a, b);
    case Function::leaky_relu:
    case Function::prelu: return x < 0 ? a * x : x;
    case Function::elu: return x < 0 ? a * std::expm1(x) : x;
    case Function::abs: return std::abs(x);
    case Function::square: return x * x;
    case Function::sqrt: return std::sqrt(x);
    case Function::erf: return std::erf(x);
    case Function::exp: return std::exp(x);
    case Function::log: return std::log(x);
    case Function::rsqrt: return 1 / std::sqrt(x);
    case Function::reciprocal: return 1 / x;
    case Function::floor: return std::floor(x);
    case Function::ceil: return std::ceil(x);
    case Function::round: return std::nearbyint(x);
    case Function::sign: return x < 0 ? -1 : x > 0 ? 1 : x;
    case Function::sin: return std::sin(x);
    case Function::cos: return std::cos(x);
    case Function::linear: return a * x + b;
    case Function::sigmoid: return sigmoid(x);
    case Function::hard_sigmoid: return clamp(a * x + b, 0, 1);
    case Function::tanh: return a * std::tanh(b * x);
    case Function::swish: return gated(sigmoid(a * x));
    case Function::hard_swish: return gated(clamp(x * (Real{1} / 6) + Real{0.5}, 0, 1));
    case Function::mish: return gated(std::tanh(softplus()));
    case Function::softplus: return softplus();
    case Function::gelu: return gated(std::erfc(x * (std::numbers::sqrt2_v<Real> / -2)) / 2);
    case Function::gelu_tanh: break;
  }
  // (1 + tanh(u)) / 2 is sigmoid(2u), which keeps its precision in the negative tail.
  const Real twice_root = 2 * std::numbers::sqrt2_v<Real> * std::numbers::inv_sqrtpi_v<Real>;
  return gated(sigmoid(twice_root * (x + static_cast<Real>(0.044715) * x * x * x)));
}

}  // namespace convrun
