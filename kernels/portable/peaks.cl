// Kernels that do nothing but reach a limit of the device.

kernel void copy(global const uint4* restrict from, global uint4* restrict to) {
  to[get_global_id(0)] = from[get_global_id(0)];
}

// CHAINS independent multiply-adds on VECTOR, `rounds` times.
kernel void multiply_add(global VECTOR* results, float factor, float addend, int rounds) {
  VECTOR chains[CHAINS];
#pragma unroll
  for (int i = 0; i < CHAINS; ++i) chains[i] = (float)(get_local_id(0) + i);
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < CHAINS; ++i) chains[i] = chains[i] * factor + addend;
  }
#pragma unroll
  for (int i = 1; i < CHAINS; ++i) chains[0] += chains[i];
  results[get_global_id(0)] = chains[0];
}
