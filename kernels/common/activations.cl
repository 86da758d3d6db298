// Float activations. Their names have a prefix, since PoCL makes macros of the built-ins.
// Each stays finite wherever its true value is, and lets NaN through.

#pragma once

#include "common/types.cl"

// fmin and fmax would swallow NaN.
INLINE floatv bounded(floatv x, float low, float high) {
#if NVIDIA_SM >= 80
  LANES_OF(floatv, float) values = {x};
  UNROLL for (int i = 0; i < LANES; ++i) {
    __asm__("max.NaN.f32 %0, %0, %1; min.NaN.f32 %0, %0, %2;"
            : "+f"(values.lane[i])
            : "f"(low), "f"(high));
  }
  return values.all;
#else
  const floatv raised = x < low ? (floatv)low : x;
  return raised > high ? (floatv)high : raised;
#endif
}

// A closed gate gives 0 even for an infinite x.
INLINE floatv gated(floatv x, floatv gate) { return gate == 0.0f ? (floatv)0.0f : x * gate; }

#if NVIDIA_SM && OUTPUT == FLOAT16

// Both instructions are right to about 2^-22, and flush only what float16 cannot hold.
#define APPROXIMATION(name, instruction)                                     \
  INLINE floatv name(floatv x) {                                             \
    LANES_OF(floatv, float) values = {x};                                    \
    UNROLL for (int i = 0; i < LANES; ++i) {                                 \
      __asm__(instruction ".approx.ftz.f32 %0, %0;" : "+f"(values.lane[i])); \
    }                                                                        \
    return values.all;                                                       \
  }
APPROXIMATION(near_exp2, "ex2")
APPROXIMATION(near_reciprocal, "rcp")

INLINE floatv logistic(floatv x) { return near_reciprocal(1.0f + near_exp2(x * -M_LOG2E_F)); }

// Within 2^-15 of its own size, in half the built-in's instructions. The polynomial is a minimax
// fit to log2(erfc(a)) / a, and falls without end. Near 0, the difference from 1 would cancel.
INLINE floatv error_function(floatv x) {
  const floatv a = fabs(x);
  const floatv fit =
      (((-0.00299613241f * a + 0.0297973525f) * a - 0.148937021f) * a - 0.918376472f) * a -
      1.62790821f;
  const floatv far = copysign(1.0f - near_exp2(fit * a), x);
  return a < 0x1p-7f ? x * M_2_SQRTPI_F : far;
}

#else

INLINE floatv logistic(floatv x) {
  const floatv small = exp(-fabs(x));
  return (x < 0.0f ? small : (floatv)1.0f) / (1.0f + small);
}

INLINE floatv error_function(floatv x) { return erf(x); }

#endif

INLINE floatv soft_relu(floatv x) { return fmax(x, 0.0f) + log1p(exp(-fabs(x))); }

// `slope` is PReLU's, and `a` and `b` are as in Activation on the host.
#define DEFINE(name, value) \
  INLINE floatv activate_##name(floatv x, float a, float b, floatv slope) { return value; }

DEFINE(leaky_relu, x < 0.0f ? a * x : x)
DEFINE(prelu, x < 0.0f ? slope * x : x)
DEFINE(elu, x < 0.0f ? a * expm1(x) : x)
DEFINE(abs, fabs(x))
DEFINE(square, (x * x))
DEFINE(sqrt, sqrt(x))
DEFINE(erf, error_function(x))
DEFINE(exp, exp(x))
DEFINE(log, log(x))
DEFINE(rsqrt, rsqrt(x))
DEFINE(reciprocal, 1.0f / x)
DEFINE(floor, floor(x))
DEFINE(ceil, ceil(x))
DEFINE(round, rint(x))
DEFINE(sign, isnan(x) ? x : sign(x))
DEFINE(sin, sin(x))
DEFINE(cos, cos(x))
DEFINE(linear, (a * x + b))
DEFINE(sigmoid, logistic(x))
DEFINE(hard_sigmoid, bounded((a * x) + b, 0.0f, 1.0f))
DEFINE(tanh, (a * tanh(b * x)))
DEFINE(swish, gated(x, logistic((a * x))))
DEFINE(hard_swish, gated(x, bounded(x + 3.0f, 0.0f, 6.0f) * (1.0f / 6.0f)))
DEFINE(mish, gated(x, tanh(soft_relu(x))))
DEFINE(softplus, soft_relu(x))
DEFINE(gelu, gated(x, 0.5f + 0.5f * error_function(M_SQRT1_2_F * x)))
// (1 + tanh(u)) / 2 is logistic(2u), which keeps its precision in the negative tail.
DEFINE(gelu_tanh, gated(x, logistic(1.5957691216f * (x + 0.044715f * x * x * x))))

#undef DEFINE
