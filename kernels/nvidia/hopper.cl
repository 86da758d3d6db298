// Instructions of sm_90: barriers in local memory, the copy engine (TMA) and wgmma.
//
// Those of sm_90a stand behind a marker that makes them PTX comments, which the host removes
// between two builds (lib/plan/sm_90a.h).

#pragma once

#include "nvidia/ptx.cl"

#define SM_90A "//90a "

// Barriers. Each completes a phase when its arrivals, and the bytes it expects, are all in.

INLINE void init_barrier(uint barrier, uint arrivals) {
  PTX("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
}

INLINE void arrive(uint barrier) { PTX("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier)); }

INLINE void arrive_and_expect(uint barrier, uint bytes) {
  PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes));
}

// Waits for the phase of this parity to complete. A wait that would never end becomes a fault,
// which the host reports, rather than a hung card.
INLINE void wait_for(uint barrier, uint parity) {
  PTX("{ .reg .pred p; .reg .u32 tries; mov.u32 tries, 0;\n"
      "AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @p bra DONE;\n"
      "add.u32 tries, tries, 1; setp.lt.u32 p, tries, 0x400000; @p bra AGAIN; trap;\n"
      "DONE: }" ::"r"(barrier),
      "r"(parity));
}

INLINE void sync_warpgroup(uint warpgroup) { PTX("bar.sync %0, 128;" ::"r"(warpgroup + 1)); }

// Makes this work-item's writes to local memory visible to the copy engine and to wgmma.
INLINE void publish_local_writes(void) { PTX("fence.proxy.async.shared::cta;" ::); }

// ptxas serialises wgmma unless it can see that branches around it are uniform in a warp.
INLINE uint warp_uniform(uint value) {
  PTX("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(value) :);
  return value;
}

// The copy engine. A box's place is its channel byte, x, y, z and image. Cells outside the tensor
// load as zeros, and are not stored.

// For a map that another kernel wrote. It serves all the work-group, after a barrier.
INLINE void acquire_map(global const void* map) {
  PTX(SM_90A "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map));
}

// A copy whose bytes, if they stream, are the first to leave the L2 cache. Other copies must name
// no policy: with `evict_normal`, boxes that several multiprocessors read take up to 1.6 times as
// long.
#define COPY(streams, instruction, operands, ...)                                     \
  if (streams) {                                                                      \
    PTX("{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy, "    \
        "1.0; " instruction ".L2::cache_hint " operands ", policy; }" ::__VA_ARGS__); \
  } else {                                                                            \
    PTX(instruction " " operands ";" ::__VA_ARGS__);                                  \
  }

INLINE void load_bytes(uint to, global const void* from, uint bytes, uint barrier) {
  PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(to),
      "l"(from), "r"(bytes), "r"(barrier));
}

INLINE void load_box(uint to, global const void* map, int byte, int4 place, uint barrier,
                     bool streams){
    COPY(streams, "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes",
         "[%0], [%1, {%3, %4, %5, %6, %7}], [%2]", "r"(to), "l"(map), "r"(barrier), "r"(byte),
         "r"(place.x), "r"(place.y), "r"(place.z), "r"(place.w))}

INLINE void store_bytes(uint from, global void* to, uint bytes, bool streams) {
  COPY(streams, "cp.async.bulk.global.shared::cta.bulk_group", "[%1], [%0], %2", "r"(from), "l"(to),
       "r"(bytes))
  PTX("cp.async.bulk.commit_group;" ::);
}

INLINE void store_box(uint from, global const void* map, int byte, int4 place, bool streams) {
  COPY(streams, "cp.async.bulk.tensor.5d.global.shared::cta.bulk_group",
       "[%1, {%2, %3, %4, %5, %6}], [%0]", "r"(from), "l"(map), "r"(byte), "r"(place.x),
       "r"(place.y), "r"(place.z), "r"(place.w))
  PTX("cp.async.bulk.commit_group;" ::);
}

// Until this work-item's stores have been read out of local memory.
INLINE void wait_for_stores(void) { PTX("cp.async.bulk.wait_group.read 0;" ::); }

// Rows of 32, 64 or 128 bytes have their 16-byte pieces permuted by the address's higher bits.
// Since it follows the address alone, an operand may start at any row of a box.
INLINE uint swizzled(uint address, uint row_bytes) {
  return address ^ (address >> 3 & (row_bytes - 16));
}

INLINE void store_piece(uint to, uint4 piece) {
  PTX("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(to), "r"(piece.x), "r"(piece.y),
      "r"(piece.z), "r"(piece.w));
}

// A branch around each would keep several from being in flight.
INLINE uint4 load_piece_if(bool is_wanted, uint from) {
  uint a, b, c, d;
  PTX("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.shared.v4.b32 {%0, %1, %2, %3}, [%4]; }"
      : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
      : "r"(from), "r"((int)is_wanted));
  return (uint4)(a, b, c, d);
}

INLINE void store_piece_if(bool is_wanted, uint to, uint4 piece) {
  PTX("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p st.shared.v4.b32 [%0], {%1, %2, %3, %4}; }" ::"r"(
          to),
      "r"(piece.x), "r"(piece.y), "r"(piece.z), "r"(piece.w), "r"((int)is_wanted));
}

INLINE void store_word(uint to, uint word) { PTX("st.shared.b32 [%0], %1;" ::"r"(to), "r"(word)); }

INLINE uint load_word(uint from) {
  uint word;
  PTX("ld.volatile.shared.b32 %0, [%1];" : "=r"(word) : "r"(from));
  return word;
}

// wgmma. An operand is rows along K, in groups of 8 that lie `group_bytes` apart. Adding n to its
// descriptor moves it on by 16 n bytes.

INLINE ulong describe_operand(uint address, uint row_bytes, uint group_bytes) {
  const uint swizzle = row_bytes == 128 ? 1 : row_bytes == 64 ? 2 : 3;
  return upsample(swizzle << 30 | group_bytes / 16, 1U << 16 | (address & 0x3FFFF) / 16);
}

// The same for 16-bit columns that lie side by side: 128 bytes hold 64 of them for one element of
// K, and the next 64 are `block_bytes` on.
INLINE ulong describe_planes(uint address, uint block_bytes) {
  return upsample(1U << 30 | 1024 / 16, block_bytes / 16 << 16 | (address & 0x3FFFF) / 16);
}

INLINE void begin_products(void) { PTX(SM_90A "wgmma.fence.sync.aligned;" ::); }
INLINE void commit_products(void) { PTX(SM_90A "wgmma.commit_group.sync.aligned;" ::); }
#define WAIT_FOR_PRODUCTS(pending) PTX(SM_90A "wgmma.wait_group.sync.aligned %0;" ::"n"(pending))

#ifndef TRANSPOSES_COLUMNS
#define TRANSPOSES_COLUMNS 0
#endif

#if INPUT == FLOAT16
#define WGMMA_TYPES "k16.f32.f16.f16"
#define WGMMA_SCALES ", 1, 1, 0, " QUOTE(TRANSPOSES_COLUMNS)
#elif INPUT == FLOAT32 || INPUT == BFLOAT16
#define WGMMA_TYPES "k16.f32.bf16.bf16"
#define WGMMA_SCALES ", 1, 1, 0, " QUOTE(TRANSPOSES_COLUMNS)
#elif SIGNED_INPUT
#define WGMMA_TYPES "k32.s32.s8.s8"
#define WGMMA_SCALES ""
#else
#define WGMMA_TYPES "k32.s32.s8.u8"
#define WGMMA_SCALES ""
#endif

#ifdef COLUMNS
#define QUOTE_(text) #text
#define QUOTE(text) QUOTE_(text)

// 64 rows by COLUMNS, over 32 bytes of K. The host spells out SUM_NAMES, "%3, %4, ...", and
// SUM_OPERANDS, "SUM(sums[0]), ...", since their number varies. Lane l of warp w holds, in
// sums[4 j + 2 h + e], row 16 w + 8 h + l / 4 of column 8 j + 2 (l % 4) + e.
INLINE void multiply(sum_t* sums, ulong rows, ulong columns, int accumulates) {
  __asm__ volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0;\n" SM_90A
                   "wgmma.mma_async.sync.aligned.m64n" QUOTE(COLUMNS) WGMMA_TYPES
                   " {" SUM_NAMES "}, %0, %1, p" WGMMA_SCALES ";\n}"
                   : "+l"(rows), "+l"(columns), "+r"(accumulates), SUM_OPERANDS);
}

// Keeps the compiler from reading sums before the products that write them have ended.
INLINE void settle(sum_t* sums) {
  UNROLL for (int i = 0; i < COLUMNS / 2; ++i) PTX("" : SUM(sums[i]) :);
}
#endif
