// Keeps the queue busy while the host fills it.

static ulong nanoseconds_now(void) {
  ulong now;
  __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

kernel void wait_a_while(long nanoseconds) {
  for (const ulong start = nanoseconds_now(); nanoseconds_now() - start < nanoseconds;) continue;
}
