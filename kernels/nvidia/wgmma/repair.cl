// Float sums that the tensor cores cannot be trusted with are made again, by plain multiply-adds.
// There are two causes, and both are rare:
//   - A NaN or an infinity in one group meets the zero weights of another, and makes its sums NaN.
//   - A float32 does not split exactly. If it is not finite, its sums are NaN. Otherwise it is
//   tiny,
//     and matters only to sums below `smallest_trusted`.

#pragma once

#include "nvidia/wgmma/pipeline.cl"

#if REPAIRS

INLINE bool is_trusted(Tensors t, float sum) { return fabs(sum) >= t.smallest_trusted; }

// plain_weights: [pass][channel][tap][input], in the layer's own groups.
INLINE float plain_sum(Tensors t, uint pass, int channel, int4 place) {
  const int4 size = (int4)(ROW_TAPS, COLUMN_TAPS, DEPTH_TAPS, 1);
  const int taps = size.x * size.y * size.z;
  const index_t plane = INPUT_CHANNEL_STRIDE;
  global const input_t* inputs = t.input + channel / OWN_OUTPUTS * OWN_INPUTS * plane;
  global const float* weights =
      t.plain_weights + ((size_t)pass * GROUPS * GROUP_OUTPUTS + channel) * taps * OWN_INPUTS;
  float sum = 0;
#pragma unroll 1
  for (int tap = 0; tap < taps; ++tap, weights += OWN_INPUTS) {
    const int4 within = (int4)(tap % size.x, tap / size.x % size.y, tap / size.x / size.y, 0);
    const int4 cell = window_of(place) + within * (int4)(DILATIONS);
    if (!is_within(cell, (int4)(INPUT_SIZE))) continue;
    global const input_t* pixel = inputs + offset_of(cell, INPUT_STRIDES);
#pragma unroll 2
    for (int i = 0; i < OWN_INPUTS; ++i)
      sum = fma(widen_one(pixel[i * plane], 0, 0), weights[i], sum);
  }
  return sum;
}

// Without a cause, a small float32 sum is as good as any.
INLINE bool saw_inexact(uint memory) { return load_word(memory + SAW_INEXACT) != 0; }

INLINE float repaired(uint memory, Tensors t, float sum, int channel, int4 place) {
  const bool is_right = is_trusted(t, sum) || (INPUT == FLOAT32 && !saw_inexact(memory));
  return is_right ? sum : plain_sum(t, 0, channel, place);
}

// Registers have no index, so selections take each sum out and put it back.
INLINE void repair(uint memory, Tensors t, float* sums, Tile tile, Block block, uint item) {
  bool has_cause = INPUT == FLOAT32 && saw_inexact(memory);
  UNROLL for (int i = 0; i < COLUMNS / 2; ++i) has_cause |= INPUT != FLOAT32 && sums[i] != sums[i];
  if (!is_true_in_warp(has_cause)) return;
#pragma unroll 1
  for (int index = 0; index < COLUMNS / 2; ++index) {
    float sum = 0;
    UNROLL for (int i = 0; i < COLUMNS / 2; ++i) sum = selected(index, i, sums[i], sum);
    const Column column = column_at(tile, column_of_sum(item, index));
    const int channel = channel_of_row(item, index / 2 % 2);
    if (!is_trusted(t, sum) && column.is_output && channel < block.count) {
      sum = plain_sum(t, block.pass, block.channel + channel, column.place);
    }
    sync_warp();
    UNROLL for (int i = 0; i < COLUMNS / 2; ++i) sums[i] = selected(index, i, sum, sums[i]);
  }
}

#else

INLINE sum_t repaired(uint memory, Tensors t, sum_t sum, int channel, int4 place) { return sum; }
INLINE void repair(uint memory, Tensors t, sum_t* sums, Tile tile, Block block, uint item) {}

#endif
