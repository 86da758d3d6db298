// Max pooling, average pooling and mean. The host defines SUMS_REALS for 8-bit conventions that
// average dequantized values.

#include "common/activations.cl"
#include "common/windows.cl"

// The cells from `low` to `high` that a window's taps reach.
typedef struct {
  int first, count;
} Span;

INLINE Span span_of(struct WindowAxis axis, int position, int low, int high) {
  const int start = position * axis.stride - axis.pad;
  const int skipped = (max(low - start, 0) + axis.dilation - 1) / axis.dilation;
  const Span span = {start + skipped * axis.dilation,
                     min((high - start) / axis.dilation + 1, axis.taps) - skipped};
  return span;
}

INLINE long counted(struct WindowAxis axis, int position) {
  return span_of(axis, position, axis.first_counted, axis.last_counted).count;
}

// An 8-bit average never falls as its sum rises. So the host gives a row for each count: the count,
// and then the least sum that reaches each of the 255 higher bytes.
INLINE int average_of(long sum, long count, global const long* thresholds) {
  while (thresholds[0] != count) thresholds += 256;
  int level = 0;
  for (int step = 128; step > 0; step /= 2) level += sum >= thresholds[level + step] ? step : 0;
  return level;
}

#if INPUT == BYTE && !SUMS_REALS
typedef long total_t;
#else
typedef float total_t;
#endif

// Adds a part to a long sum, and returns what rounding left out, for the next part to start from.
INLINE float bank(float* total, float part) {
  const float before = *total;
  *total += part;
  return isfinite(*total) ? part - (*total - before) : 0;
}

kernel void pool(global const input_t* restrict input, global const long* restrict thresholds,
                 global output_t* restrict output, struct Windows layer) {
  const index_t index = get_global_id(0);
  if (index >= layer.size) return;
  const Place place = place_of(index, layer);
  const Span z = span_of(layer.z, place.z, 0, layer.z.input - 1);
  const Span y = span_of(layer.y, place.y, 0, layer.y.input - 1);
  const Span x = span_of(layer.x, place.x, 0, layer.x.input - 1);

  float largest = -INFINITY;
  total_t sum = 0;
  float banked = 0;  // floats are summed 256 at a time, which keeps a long mean accurate
  uchar terms = 0;
  for (int k = 0; k < z.count; ++k) {
    for (int j = 0; j < y.count; ++j) {
      for (int i = 0; i < x.count; ++i) {
        const sum_t value =
            read_cell(input, layer, place, z.first + k * layer.z.dilation,
                      y.first + j * layer.y.dilation, x.first + i * layer.x.dilation);
        if (value > largest || isnan((float)value)) largest = value;
#if SUMS_REALS
        sum += rounded_product(value, layer.scale);
#else
        sum += value;
#endif
        if (INPUT != BYTE && ++terms == 0) {
          sum = bank(&banked, sum);
        }
      }
    }
  }

  const long count =
      counted(layer.z, place.z) * counted(layer.y, place.y) * counted(layer.x, place.x);
#if INPUT == BYTE
#if SUMS_REALS
  const long key = sum < 0 ? -as_int(-sum) : as_int(fabs(sum));  // in the order of the floats
#else
  const long key = sum;
#endif
  const int level = layer.choice ? average_of(key, count, thresholds)
                                 : (int)bounded(largest, layer.low, layer.high) + layer.zero;
  output[index] = level ^ layer.flip;
#else
  const float result = layer.choice ? (banked + sum) / count : largest;
  output[index] = narrow(bounded(result, layer.low, layer.high));
#endif
}
