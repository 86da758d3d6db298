// Packs channels for a convolution. The host defines ELEMENT as an integer of the elements' size.

// Lengthens runs of `length` elements with zeros, to `run_vectors` vectors of 16 bytes.
kernel void pad_runs(global const ELEMENT* restrict input, global uint4* restrict output, long runs,
                     int length, int run_vectors) {
  const int lanes = 16 / sizeof(ELEMENT);
  const long item = get_global_id(0);
  if (item >= runs * run_vectors) return;
  const long run = item / run_vectors;
  const int first = (item - run * run_vectors) * lanes;
  union {
    uint4 all;
    ELEMENT lane[16 / sizeof(ELEMENT)];
  } vector;
#pragma unroll
  for (int i = 0; i < lanes; ++i) {
    vector.lane[i] = first + i < length ? input[run * length + first + i] : 0;
  }
  output[item] = vector.all;
}
