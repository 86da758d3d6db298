// Every kind of resize: the host lists the cells and weights of each output row, column and plane,
// in the order z, y, x.

#include "common/windows.cl"

kernel void resize(global const input_t* restrict input, global const int* restrict cells,
                   global const float* restrict weights, global output_t* restrict output,
                   struct Windows layer) {
  const index_t index = get_global_id(0);
  if (index >= layer.size) return;
  const Place place = place_of(index, layer);
  const long rows = (long)layer.z.output * layer.z.taps;
  const long columns = rows + (long)layer.y.output * layer.y.taps;
  const long z = (long)place.z * layer.z.taps;
  const long y = rows + (long)place.y * layer.y.taps;
  const long x = columns + (long)place.x * layer.x.taps;
  const bool is_inside = cells[z] >= 0 && cells[y] >= 0 && cells[x] >= 0;

  float sum = is_inside ? 0 : layer.low;
  long exact = 0;  // of signed bytes, in units of 2^-30
  // Columns change slowest, as in TensorFlow Lite.
  for (long i = x; is_inside && i < x + layer.x.taps; ++i) {
    for (long j = y; j < y + layer.y.taps; ++j) {
      for (long k = z; k < z + layer.z.taps; ++k) {
        const sum_t value = read_cell(input, layer, place, cells[k], cells[j], cells[i]);
        sum += rounded_product(value * weights[k] * weights[j], weights[i]);
#if INPUT == BYTE
        exact += (value - 128) * (long)(weights[k] * 1024) * (long)(weights[j] * 1024) *
                 (long)(weights[i] * 1024);
#endif
      }
    }
  }
#if INPUT == BYTE
  const long half_step = 1 << 29;
  const int level = layer.choice ? (exact + (exact < 0 ? -half_step : half_step)) / (1 << 30) + 128
                                 : (int)clamp(floor(sum + 0.5f), 0.0f, 255.0f);
  output[index] = level ^ layer.flip;
#else
  output[index] = narrow(sum);
#endif
}
