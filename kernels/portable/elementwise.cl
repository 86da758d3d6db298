// Layers that map each element by itself. The host defines one of LOOKUP, QUANTIZE and DEQUANTIZE,
// or else an epilogue. A work-item takes REPEATS vectors, a work-group's width apart.

#include "common/epilogue.cl"

#if defined(LOOKUP)

// Byte tables follow one row of constants, which says where each slot's table starts.
INLINE intv map(intv x, int slot, global const int* constants, struct Elementwise layer,
                struct Epilogue epilogue) {
  LANES_OF(intv, int) bytes;
  bytes.all = x;
#if SLOTTED
  bytes.all += ((global const intv*)constants)[slot];
#endif
  global const uchar* tables = (global const uchar*)(constants + epilogue.row_length);
  UNROLL for (int i = 0; i < LANES; ++i) bytes.lane[i] = tables[bytes.lane[i]];
  return bytes.all;
}

#elif defined(QUANTIZE)

// OpenCL's division is approximate. Two corrections with a correctly rounded reciprocal give the
// correctly rounded quotient (Markstein); XNNPACK makes none. The prescale brings the divisor into
// [1, 2), and with the clamp keeps every step clear of overflow.
INLINE intv map(floatv x, int slot, global const int* constants, struct Elementwise layer,
                struct Epilogue epilogue) {
  const floatv dividend =
      CLAMP(floatv, isnan(x) ? (floatv)0.0f : x * layer.prescale, -0x1p18f, 0x1p18f);
  floatv quotient = dividend * layer.reciprocal;
  UNROLL for (int i = 0; i < CORRECTIONS; ++i) {
    const floatv remainder = fma(quotient, (floatv)-layer.scale, dividend);
    quotient = fma(remainder, (floatv)layer.reciprocal, quotient);
  }
  const intv steps = convert_intv(TIES_TO_EVEN ? rint(quotient) : round(quotient));
  return CLAMP(intv, steps + epilogue.zero_point, epilogue.low, epilogue.high);
}

#elif defined(DEQUANTIZE)

INLINE floatv map(intv x, int slot, global const int* constants, struct Elementwise layer,
                  struct Epilogue epilogue) {
  return convert_floatv(x) * layer.scale;
}

#else

INLINE resultv map(sumv x, int slot, global const int* constants, struct Elementwise layer,
                   struct Epilogue epilogue) {
  return finish(x, load_channels(constants, epilogue, slot * LANES), epilogue, constants);
}

#endif

INLINE int slot_of(index_t vector, struct Elementwise layer) {
  return SLOTTED ? vector / (index_t)layer.run % (index_t)layer.slots : 0;
}

kernel void elementwise(global const input_t* restrict input, global const int* restrict constants,
                        global output_t* restrict output, struct Elementwise layer,
                        struct Epilogue epilogue) {
  const index_t width = get_local_size(0);
  const index_t first = (index_t)get_group_id(0) * width * REPEATS + get_local_id(0);
  const index_t size = layer.size;

  if (((index_t)get_group_id(0) + 1) * width * REPEATS * LANES <= size) {
    inputv stored[REPEATS];
    UNROLL for (int i = 0; i < REPEATS; ++i) {
      stored[i] = load_lanes(input + (first + i * width) * LANES, LANES, true);
    }
    UNROLL for (int i = 0; i < REPEATS; ++i) {
      const index_t vector = first + i * width;
      const sumv x = widen(stored[i], layer.input_flip, layer.input_zero);
      store_lanes(output + vector * LANES,
                  map(x, slot_of(vector, layer), constants, layer, epilogue), LANES, true);
    }
    return;
  }
  // The last work-group.
  for (index_t vector = first; vector * LANES < size; vector += width) {
    const int count = min(size - vector * LANES, (index_t)LANES);
    const sumv x =
        widen(load_lanes(input + vector * LANES, count, false), layer.input_flip, layer.input_zero);
    store_lanes(output + vector * LANES, map(x, slot_of(vector, layer), constants, layer, epilogue),
                count, false);
  }
}
