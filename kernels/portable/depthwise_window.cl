// 2-D depthwise convolution with all its sizes known at compile time.
//
// A work-item keeps the weights of LANES channels in registers, and slides down a tile of ROWS by
// COLUMNS outputs: each input row is loaded once, and added to every output row that it reaches.
// Neighbouring work-items take neighbouring channels. Bytes are multiplied as floats too, which is
// twice as fast as integers, and exact for up to 256 taps.

#include "common/epilogue.cl"

#define VECTORS (CHANNELS / LANES)
#define TILES_X ((OUTPUT_WIDTH + COLUMNS - 1) / COLUMNS)
#define TILES_Y ((OUTPUT_HEIGHT + ROWS - 1) / ROWS)
#define REACH_Y ((TAPS_Y - 1) * DILATION_Y)
#define WINDOW_WIDTH ((COLUMNS - 1) * STRIDE_X + (TAPS_X - 1) * DILATION_X + 1)
#define WINDOW_HEIGHT ((ROWS - 1) * STRIDE_Y + REACH_Y + 1)

// Bytes travel packed in words, which keeps a vector of them in one or two registers.
#if INPUT == BYTE && LANES == 8
typedef uint2 packed_t;
#elif INPUT == BYTE && LANES == 4 || INPUT == FLOAT16 && LANES == 2
typedef uint packed_t;
#elif INPUT == FLOAT16 && LANES == 4
typedef uint2 packed_t;
#elif INPUT == FLOAT16 && LANES == 8
typedef uint4 packed_t;
#else
typedef inputv packed_t;
#endif

typedef union {
  packed_t packed;
  inputv stored;
} Cell;

INLINE floatv value_of(Cell cell, struct Geometry g) {
#if INPUT == BYTE
  // A byte in the low bits of 2^23 is that float plus the byte, which spares a slow conversion.
  const uint flips = g.input_flip * 0x01010101U;
#if LANES == 8
  const uintv bytes = (cell.packed ^ flips).s00001111 >> (uint8)(0, 8, 16, 24, 0, 8, 16, 24);
#elif LANES == 4
  const uintv bytes = (uint4)(cell.packed ^ flips) >> (uint4)(0, 8, 16, 24);
#else
  const uintv bytes = VECTOR(convert_uint)(cell.stored) ^ flips;
#endif
  return as_floatv(bytes & 255 | 0x4B000000) - (8388608.0f + g.input_zero);
#else
  return widen(cell.stored, 0, 0);
#endif
}

// weights: [tap][channel].
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void convolve_depthwise(
    global const packed_t* restrict input, global const floatv* restrict weights,
    global const int* restrict constants, global outputv* restrict output, struct Geometry g,
    struct Epilogue epilogue) {
  const uint item = get_global_id(0);
  const int vector = item % VECTORS;
  const int left = item / VECTORS % TILES_X * COLUMNS;
  const int top = item / (VECTORS * TILES_X) % TILES_Y * ROWS;
  const index_t image = item / (VECTORS * TILES_X * TILES_Y);
  if (image >= IMAGES) return;
  const int x = left * STRIDE_X - g.x.pad;
  const int y = top * STRIDE_Y - g.y.pad;
  input += ((image * INPUT_HEIGHT + y) * INPUT_WIDTH + x) * VECTORS + vector;
  output += ((image * OUTPUT_HEIGHT + top) * OUTPUT_WIDTH + left) * VECTORS + vector;

  Cell padding;
  padding.stored = (inputv)(g.input_zero ^ g.input_flip);
  const Channels channels = load_channels(constants, epilogue, vector * LANES);
  floatv w[TAPS_Y * TAPS_X];
  UNROLL for (int tap = 0; tap < TAPS_Y * TAPS_X; ++tap) w[tap] = weights[tap * VECTORS + vector];
  floatv sums[ROWS][COLUMNS] = {{0}};
  Cell cells[WINDOW_HEIGHT][WINDOW_WIDTH];

  // Each turn loads one input row, and multiplies the one that was loaded AHEAD turns before.
  UNROLL for (int next = 0; next < WINDOW_HEIGHT + AHEAD; ++next) {
    UNROLL for (int i = 0; i < WINDOW_WIDTH && next < WINDOW_HEIGHT; ++i) {
      const bool is_inside = ((uint)(y + next) < INPUT_HEIGHT) & ((uint)(x + i) < INPUT_WIDTH);
      cells[next][i].packed =
          is_inside ? input[((index_t)next * INPUT_WIDTH + i) * VECTORS] : padding.packed;
    }
    const int line = next - AHEAD;
    if (line < 0) continue;
    floatv values[WINDOW_WIDTH];
    UNROLL for (int i = 0; i < WINDOW_WIDTH; ++i) values[i] = value_of(cells[line][i], g);
    UNROLL for (int ky = 0; ky < TAPS_Y; ++ky) {
      const int above = line - ky * DILATION_Y;
      const int row = above / STRIDE_Y;
      if (above < 0 || above % STRIDE_Y != 0 || row >= ROWS) continue;
      UNROLL for (int column = 0; column < COLUMNS; ++column) {
        UNROLL for (int kx = 0; kx < TAPS_X; ++kx) {
          sums[row][column] += values[column * STRIDE_X + kx * DILATION_X] * w[ky * TAPS_X + kx];
        }
        const bool is_output = (OUTPUT_HEIGHT % ROWS == 0 || top + row < OUTPUT_HEIGHT) &&
                               (OUTPUT_WIDTH % COLUMNS == 0 || left + column < OUTPUT_WIDTH);
        if (ky == TAPS_Y - 1 && is_output) {
          output[((index_t)row * OUTPUT_WIDTH + column) * VECTORS] =
              narrow(finish(convert_sumv(sums[row][column]), channels, epilogue, constants));
        }
      }
    }
  }
}
