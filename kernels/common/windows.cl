// Where a pool's or a resize's work-item is.

#pragma once

#include "common/connector_arguments.h"
#include "common/types.cl"

typedef struct {
  index_t outer, inner;
  int z, y, x;
} Place;

INLINE Place place_of(index_t index, struct Windows layer) {
  Place place;
  place.inner = index % (index_t)layer.inner;
  index /= (index_t)layer.inner;
  place.x = index % layer.x.output;
  index /= layer.x.output;
  place.y = index % layer.y.output;
  index /= layer.y.output;
  place.z = index % layer.z.output;
  place.outer = index / layer.z.output;
  return place;
}

// A cell of the place's own image and channel.
INLINE sum_t read_cell(global const input_t* input, struct Windows layer, Place place, int z, int y,
                       int x) {
  const index_t cell = ((place.outer * layer.z.input + z) * layer.y.input + y) * layer.x.input + x;
  return widen_one(input[cell * (index_t)layer.inner + place.inner], layer.flip, layer.zero);
}

// A product that no compiler fuses with the sum after it.
INLINE float rounded_product(float a, float b) { return fma(a, b, 0.0f); }
