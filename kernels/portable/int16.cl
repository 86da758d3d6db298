// The pools, reductions and resizes of int16 tensors, whose sums need 64 bits. A work-item gives
// one element, or one group of a softmax.

#include "common/wide_rescale.cl"
#include "portable/int16_arguments.h"

// Where an output lies. `first` is the same lane of its input image's first cell.
typedef struct {
  index_t first;
  index_t at[3];
} Spot;

INLINE Spot spot_of(const struct Lattice* lattice, index_t element) {
  Spot spot;
  const index_t lane = element % (index_t)lattice->inner;
  element /= (index_t)lattice->inner;
  UNROLL for (int axis = 2; axis >= 0; --axis) {
    spot.at[axis] = element % (index_t)lattice->axes[axis].outputs;
    element /= (index_t)lattice->axes[axis].outputs;
  }
  spot.first = element * (index_t)lattice->outer_step + lane;
  return spot;
}

// Runs the statement on the `place` of each cell in the box of `spot`.
#define FOR_BOX(...)                                                                         \
  for (index_t k = 0; k < z.count; ++k)                                                      \
    for (index_t j = 0; j < y.count; ++j)                                                    \
      for (index_t i = 0; i < x.count; ++i) {                                                \
        const index_t place = spot.first + z.start + k * lattice.axes[0].step + y.start +    \
                              j * lattice.axes[1].step + x.start + i * lattice.axes[2].step; \
        __VA_ARGS__;                                                                         \
      }

#define FIND_BOX                                                          \
  if (get_global_id(0) >= lattice.items) return;                          \
  const Spot spot = spot_of(&lattice, get_global_id(0));                  \
  const struct Stretch z = stretches[lattice.axes[0].first + spot.at[0]]; \
  const struct Stretch y = stretches[lattice.axes[1].first + spot.at[1]]; \
  const struct Stretch x = stretches[lattice.axes[2].first + spot.at[2]];

kernel void fold_boxes(global const short* restrict input, global short* restrict output,
                       global const struct Stretch* restrict stretches, struct Lattice lattice,
                       struct BoxEnding ending) {
  FIND_BOX
  long sum = 0;
  int least = SHRT_MAX, largest = SHRT_MIN;
  FOR_BOX(const int value = input[place]; sum += value; least = min(least, value);
          largest = max(largest, value))
  const long cells = z.count * y.count * x.count;
  const long steps = sum - cells * ending.input_zero;
  const long divisor = z.counted * y.counted * x.counted;
  const long padded = steps + divisor * ending.input_zero;
  const Rescale scale = rescale_with(0, ending.multiplier, ending.shift, ending.left_shift);
  int result = ending.kind == BOX_LEAST ? least : largest;
  if (ending.kind == BOX_QUOTIENT)
    result = (padded + (padded < 0 ? -divisor : divisor) / 2) / divisor;
  if (ending.kind == BOX_ROUND_TWICE)
    result = rescale_round_twice(convert_int_sat(steps), scale, ending.bounds);
  if (ending.kind == BOX_ROUND_ONCE)
    result = rescale_round_once(convert_int_sat(steps), scale, ending.bounds);
  if (ending.kind == BOX_FLOAT32) result = wide_float32(steps, scale, ending.bounds);
  output[get_global_id(0)] = clamp(result, ending.bounds.low, ending.bounds.high);
}

// lib/numerics/int16_rules.cpp has the rule and its tables.
kernel void softmax(global const short* restrict input, global short* restrict output,
                    global const struct Stretch* restrict stretches, struct Lattice lattice,
                    global const short* restrict powers, global const short* restrict reciprocals) {
  FIND_BOX
  int largest = SHRT_MIN;
  FOR_BOX(largest = max(largest, (int)input[place]))
  long sum = 0;
  FOR_BOX(sum += powers[largest - input[place]])
  const int shift = 63 - clz(sum);
  const long rounding = 1L << (shift - 1);
  const long reciprocal = reciprocals[min((((sum << 16) + rounding) >> shift) - 65536, 65535L)];
  FOR_BOX(output[place] =
              convert_short_sat((powers[largest - input[place]] * reciprocal + rounding) >> shift))
}

// An output has two taps along each axis: a cell's offset, and a weight in 1024ths. An offset below
// 0 lies outside a crop.
kernel void resize(global const short* restrict input, global short* restrict output,
                   global const long2* restrict taps, struct Lattice lattice, int fill) {
  if (get_global_id(0) >= lattice.items) return;
  const Spot spot = spot_of(&lattice, get_global_id(0));
  long sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    long place = spot.first, weight = 1;
    UNROLL for (int axis = 0; axis < 3; ++axis) {
      const long2 tap = taps[lattice.axes[axis].first + 2 * spot.at[axis] + (corner >> axis & 1)];
      place = tap.x < 0 || place < 0 ? -1 : place + tap.x;
      weight *= tap.y;
    }
    if (weight != 0) sum += weight * (place < 0 ? fill : input[place]);
  }
  output[get_global_id(0)] = (sum + (sum < 0 ? -(1L << 29) : 1L << 29)) / (1L << 30);
}
