// Does nothing but reach a CPU's limit of integer dot products.

#include "cpu/products.cl"

kernel void multiply_terms(global termv* results, int factor, int rounds) {
  termv chains[CHAINS];
  UNROLL for (int i = 0; i < CHAINS; ++i) chains[i] = i;
  for (int round = 0; round < rounds; ++round) {
    const termv term = round;
    UNROLL for (int i = 0; i < CHAINS; ++i) chains[i] = add_products(chains[i], term, factor);
  }
  UNROLL for (int i = 1; i < CHAINS; ++i) chains[0] ^= chains[i];
  results[get_global_id(0)] = chains[0];
}
