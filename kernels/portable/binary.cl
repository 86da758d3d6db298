// Add, sub, mul and div, with broadcasting. For bytes, the host tabulates all 65,536 results, which
// makes every convention exact on every device.

#include "common/activations.cl"
#include "common/connector_arguments.h"

// As Arithmetic on the host.
enum { ADD, SUB, MUL, DIV };

kernel void binary(global const input_t* first, global const input_t* second,
                   global const struct WalkAxis* restrict axes, global const uchar* restrict table,
                   global output_t* restrict output, struct Walk walk) {
  const index_t index = get_global_id(0);
  if (index >= walk.size) return;
  index_t rest = index;
  for (int i = walk.rank - 1; i >= 0; --i) {
    const index_t size = axes[i].size;
    const index_t coordinate = i == 0 ? rest : rest % size;
    if (i > 0) rest /= size;
    first += coordinate * (index_t)axes[i].first_stride;
    second += coordinate * (index_t)axes[i].second_stride;
  }
#if INPUT == BYTE
  output[index] = table[*first * 256 + *second];
#else
  const float a = widen_one(*first, 0, 0);
  const float b = widen_one(*second, 0, 0);
  const float result = walk.choice == ADD   ? a + b
                       : walk.choice == SUB ? a - b
                       : walk.choice == MUL ? a * b
                                            : a / b;
  output[index] = narrow(bounded(result, walk.low, walk.high));
#endif
}
