// The rescales of 64-bit sums. These already hold their bias.

#pragma once

#include "common/rescale.cl"

INLINE intv wide_none(longv sum, Rescale c, struct Bounds e) { return convert_intv(sum); }

// The multiplier has 15 bits.
INLINE intv wide_round_wide(longv sum, Rescale c, struct Bounds e) {
  const longv product = CLAMP(longv, sum, -(1L << 47), 1L << 47) * convert_longv(c.multiplier);
  const longv halves = product >> convert_longv(c.shift - 1);
  return add_zero_point(PASTE(convert_intv, _sat)((halves + 1) >> 1), e);
}

INLINE intv wide_float32(longv sum, Rescale c, struct Bounds e) {
  return nearest_step(convert_floatv(sum) * as_floatv(c.multiplier), e);
}

INLINE intv wide_float64(longv sum, Rescale c, struct Bounds e) {
  const intv steps = float64_steps(abs(sum), c);
  return add_zero_point(convert_intv(sum >> 63) != 0 ? -steps : steps, e);
}
