// The forms that keep channels apart: depthwise convolutions, pools and means. A map is a window
// of one cell.

#pragma once

#include "nvidia/chain/tile.cl"

#define TAPS_IN_FLIGHT 25

typedef struct {
  enum Fold fold;
  int height, width;
  bool is_ragged;
} WindowForm;

INLINE global const ushort* image_of(const Tile* tile) {
  LinkPointer link = tile->link;
  return (global const ushort*)link->input + tile->channel +
         tile->image * link->input_pixels * link->input_pitch;
}

INLINE int counted_taps(struct LinkAxis axis, int first, int taps) {
  int count = 0;
  EACH(tap, taps, LINK_MOST_TAPS) {
    count += (uint)(first + tap * axis.dilation - axis.first_counted) < axis.counted;
  }
  return count;
}

INLINE float4 folded(float4 total, float4 value, local const float4* weight, enum Fold fold) {
  if (fold == WEIGHTED_SUM) return fma(value, *weight, total);
  if (fold == AVERAGE) return total + value;
  return total > value || isnan(total) ? total : value;
}

INLINE float4 fold_window(const Tile* tile, int pixel, WindowForm form) {
  LinkPointer link = tile->link;
  const struct LinkAxis y = link->y, x = link->x;
  const int2 place = divided(tile->first_pixel + pixel, link->width);
  const int top = place.x * y.stride - y.pad, left = place.y * x.stride - x.pad;
  const int column_step = x.dilation * link->input_pitch;
  const int row_step = y.dilation * x.input * link->input_pitch;
  global const ushort* corner = image_of(tile) + (top * x.input + left) * link->input_pitch;

  const int taps = form.height * form.width;
  float4 total = form.fold == LARGEST ? -INFINITY : 0.0f;
  UNROLL for (int first = 0; first < LINK_MOST_TAPS; first += TAPS_IN_FLIGHT) {
    uint2 cells[TAPS_IN_FLIGHT];
    EACH(i, taps - first, TAPS_IN_FLIGHT) {
      const int row = (first + i) / form.width, column = (first + i) % form.width;
      const bool is_inside =
          (uint)(top + row * y.dilation) < y.input & (uint)(left + column * x.dilation) < x.input;
      cells[i] = load_vector(corner + row * row_step + column * column_step, is_inside, tile->lanes,
                             form.is_ragged, form.fold == LARGEST ? narrow(-INFINITY) : 0);
    }
    EACH(i, taps - first, TAPS_IN_FLIGHT) {
      total = folded(total, widen_vector(cells[i]),
                     tile->shared->weights + tile->vector * taps + first + i, form.fold);
    }
  }
  if (form.fold != AVERAGE) return total;
  return total / (counted_taps(y, top, form.height) * counted_taps(x, left, form.width));
}

// The weights are floats, as [vector][tap].
INLINE void slide(Tile* tile, Grid* grid, WindowForm form) {
  const int weights = form.fold == WEIGHTED_SUM ? form.height * form.width * tile->vectors : 0;
  if (get_local_id(0) < weights) {
    global const float4* from = (global const float4*)tile->link->weights;
    tile->shared->weights[get_local_id(0)] = from[tile->channel_tile * weights + get_local_id(0)];
  }
  await_others(grid);
  load_operands(tile);
  _Pragma("unroll 1") for (int pixel = tile->row; pixel < tile->pixels; pixel += tile->rows) {
    tile->shared->sums[pixel * sums_pitch(tile) + tile->vector] = fold_window(tile, pixel, form);
  }
}

// Of all of an image's pixels. Each warp gives one split, or each row of work-items if that is
// more.
INLINE void take_mean(Tile* tile, Grid* grid, bool is_ragged) {
  enum { IN_FLIGHT = 8 };
  LinkPointer link = tile->link;
  global const ushort* image = image_of(tile);
  const int pixels = tile->lanes > 0 ? link->input_pixels : 0;
  const float share = 1.0f / link->input_pixels;
  await_others(grid);
  float4 total = 0.0f;
  _Pragma("unroll 1") for (int first = tile->row; first < pixels; first += IN_FLIGHT * tile->rows) {
    uint2 cells[IN_FLIGHT];
    UNROLL for (int i = 0; i < IN_FLIGHT; ++i) {
      const int pixel = first + i * tile->rows;
      cells[i] =
          load_vector(image + pixel * link->input_pitch, pixel < pixels, tile->lanes, is_ragged, 0);
    }
    UNROLL for (int i = 0; i < IN_FLIGHT; ++i) total += widen_vector(cells[i]);
  }
  local Exchange* exchange = &tile->shared->exchange;
  for (int bit = tile->vectors; bit < 32; bit *= 2) {
    total +=
        (float4)(from_other_lane(exchange, total.x, bit), from_other_lane(exchange, total.y, bit),
                 from_other_lane(exchange, total.z, bit), from_other_lane(exchange, total.w, bit));
  }
  const int split = (int)get_local_id(0) >> max(link->vector_shift, 5);
  if (get_local_id(0) % 32 < tile->vectors)
    tile->shared->sums[split * sums_pitch(tile) + tile->vector] = total * share;
}
