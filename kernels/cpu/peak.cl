// Does nothing but reach a CPU's limit of integer dot products.

#include "cpu/products.cl"

// PoCL 5's compiler aborts on this loop of assembly if the kernel itself holds it.
APART void multiply_chains(global termv* result, int factor, int rounds) {
  termv chains[CHAINS];
  UNROLL for (int i = 0; i < CHAINS; ++i) chains[i] = i;
  for (int round = 0; round < rounds; ++round) {
    const termv term = round;
    UNROLL for (int i = 0; i < CHAINS; ++i) chains[i] = add_products(chains[i], term, factor);
  }
  UNROLL for (int i = 1; i < CHAINS; ++i) chains[0] ^= chains[i];
  *result = chains[0];
}

kernel void multiply_terms(global termv* results, int factor, int rounds) {
  multiply_chains(results + get_global_id(0), factor, rounds);
}
