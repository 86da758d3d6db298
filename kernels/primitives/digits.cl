// Takes an index apart, with products in place of divisions.

#pragma once

#include "common/types.cl"
#include "primitives/arguments.h"

// Of a number that is not negative.
INLINE index_t quotient(index_t number, struct Divisor divisor) {
  if (sizeof(index_t) > 4) return number / divisor.value;
  return (ulong)(uint)number * divisor.multiplier >> divisor.shift;
}

// Divides `rest`, and returns the remainder.
INLINE index_t take_digit(index_t* rest, struct Divisor base) {
  const index_t whole = *rest;
  *rest = quotient(whole, base);
  return whole - *rest * (index_t)base.value;
}
