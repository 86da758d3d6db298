// 2-D depthwise convolution with all its sizes known at compile time.
//
// A work-item keeps the weights of LANES channels in registers, and slides down a tile of ROWS by
// COLUMNS outputs: each input row is loaded once, and added to every output row that it reaches.
// Neighbouring work-items take neighbouring channels. Bytes are multiplied as floats too, which is
// twice as fast as integers, and exact for up to 256 terms.
//
// Groups may also be of GROUP_CHANNELS inputs and as many outputs, which lie within a work-item's
// lanes. Where channels are first, each of the PLANAR_CHANNELS is an image of one channel.

#include "common/bytes.cl"
#include "common/epilogue.cl"
#include "portable/sliding_tile.cl"

#define VECTORS (CHANNELS / LANES)
#define TERMS (TAPS_Y * TAPS_X * GROUP_CHANNELS)

// Bytes travel packed in words, which keeps a vector of them in one or two registers.
#if INPUT == BYTE && LANES == 8
typedef uint2 packed_t;
#elif INPUT == BYTE && LANES == 4 || IS_16_BIT_FLOAT(INPUT) && LANES == 2
typedef uint packed_t;
#elif IS_16_BIT_FLOAT(INPUT) && LANES == 4
typedef uint2 packed_t;
#elif IS_16_BIT_FLOAT(INPUT) && LANES == 8
typedef uint4 packed_t;
#else
typedef inputv packed_t;
#endif

typedef union {
  packed_t packed;
  inputv stored;
} Cell;

INLINE floatv value_of(Cell cell, struct Geometry g) {
#if INPUT == BYTE && LANES == 8
  return (float8)(floats_of_word(cell.packed.s0, g.input_flip, g.input_zero),
                  floats_of_word(cell.packed.s1, g.input_flip, g.input_zero));
#elif INPUT == BYTE && LANES == 4
  return floats_of_word(cell.packed, g.input_flip, g.input_zero);
#elif INPUT == BYTE
  return floats_of_word(cell.packed, g.input_flip, g.input_zero).s0;
#else
  return widen(cell.stored, 0, 0);
#endif
}

// The host defines STREAMS_INPUT for NVIDIA's driver only. What streams leaves the cache first.
INLINE packed_t load_cell(global const packed_t* from) {
#ifdef STREAMS_INPUT
  union {
    packed_t cell;
    uint word[4];
  } loaded;
  if (sizeof(packed_t) == 16) {
    __asm__("ld.global.cs.v4.b32 {%0, %1, %2, %3}, [%4];"
            : "=r"(loaded.word[0]), "=r"(loaded.word[1]), "=r"(loaded.word[2]), "=r"(loaded.word[3])
            : "l"(from));
  } else if (sizeof(packed_t) == 8) {
    __asm__("ld.global.cs.v2.b32 {%0, %1}, [%2];"
            : "=r"(loaded.word[0]), "=r"(loaded.word[1])
            : "l"(from));
  } else {
    __asm__("ld.global.cs.b32 %0, [%1];" : "=r"(loaded.word[0]) : "l"(from));
  }
  return loaded.cell;
#else
  return *from;
#endif
}

// `corner` is the window's first cell, at `x` and `y`.
INLINE void load_turn(Cell cells[STRIDE_Y][WINDOW_WIDTH], global const packed_t* corner, int x,
                      int y, int turn, struct Geometry g) {
  Cell padding;
  padding.stored = (inputv)(g.input_zero ^ g.input_flip);
  UNROLL for (int j = 0; j < STRIDE_Y; ++j) {
    const int line = turn * STRIDE_Y + j;
    const bool has_line = ((uint)(y + line) < INPUT_HEIGHT) & (line < WINDOW_HEIGHT);
    global const packed_t* row = corner + (index_t)line * INPUT_WIDTH * INPUT_PITCH;
    UNROLL for (int i = 0; i < WINDOW_WIDTH; ++i) {
      cells[j][i].packed = has_line & ((uint)(x + i) < INPUT_WIDTH)
                               ? load_cell(row + i * INPUT_PITCH)
                               : padding.packed;
    }
  }
}

// For each lane, that input of its group.
INLINE floatv group_input(floatv value, int input) {
  const LANES_OF(floatv, float) from = {value};
  LANES_OF(floatv, float) to;
  UNROLL for (int i = 0; i < LANES; ++i) to.lane[i] = from.lane[i - i % GROUP_CHANNELS + input];
  return GROUP_CHANNELS == 1 ? value : to.all;
}

// sums[age] is the output row that was opened `age` turns ago.
INLINE void multiply_turn(floatv sums[OPEN_ROWS][COLUMNS], floatv values[STRIDE_Y][WINDOW_WIDTH],
                          const floatv* w) {
  UNROLL for (int age = OPEN_ROWS - 1; age >= 0; --age) {
    UNROLL for (int column = 0; column < COLUMNS; ++column) {
      floatv sum = age == 0 ? (floatv)0.0f : sums[max(age - 1, 0)][column];
      UNROLL for (int j = 0; j < STRIDE_Y; ++j) {
        const int below = age * STRIDE_Y + j;
        if (below % DILATION_Y != 0 || below > REACH_Y) continue;
        UNROLL for (int kx = 0; kx < TAPS_X; ++kx) {
          const floatv value = values[j][column * STRIDE_X + kx * DILATION_X];
          const int tap = below / DILATION_Y * TAPS_X + kx;
          UNROLL for (int i = 0; i < GROUP_CHANNELS; ++i) {
            sum += group_input(value, i) * w[tap * GROUP_CHANNELS + i];
          }
        }
      }
      sums[age][column] = sum;
    }
  }
}

// weights: [tap][input of a group][channel]. The pitches and starts of tensors are counted in
// vectors.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void convolve_depthwise(
    global const packed_t* restrict input, global const floatv* restrict weights,
    global const int* restrict constants, global outputv* restrict output,
    global const operandv* restrict operand, struct Geometry g, struct Epilogue epilogue) {
  const uint item = get_global_id(0);
  const int vector = item % VECTORS;
  const int left = item / VECTORS % TILES_X * COLUMNS;
  const int top = item / (VECTORS * TILES_X) % TILES_Y * ROWS;
  const index_t image = item / (VECTORS * TILES_X * TILES_Y);
  if (image >= IMAGES) return;
  const int x = left * STRIDE_X - g.x.pad;
  const int y = top * STRIDE_Y - g.y.pad;
  input += ((image * INPUT_HEIGHT + y) * INPUT_WIDTH + x) * INPUT_PITCH + INPUT_START + vector;
  const index_t corner = (image * OUTPUT_HEIGHT + top) * OUTPUT_WIDTH + left;
  output += corner * OUTPUT_PITCH + OUTPUT_START + vector;
  operand += corner * OPERAND_PITCH + OPERAND_START + vector;

  Cell cells[AHEAD][STRIDE_Y][WINDOW_WIDTH];
  UNROLL for (int turn = 0; turn < AHEAD; ++turn) load_turn(cells[turn], input, x, y, turn, g);
  const int own_vector = vector + image % PLANAR_CHANNELS;
  const Channels channels = load_channels(constants, epilogue, own_vector * LANES);
  floatv w[TERMS];
  UNROLL for (int i = 0; i < TERMS; ++i) w[i] = weights[i * VECTORS * PLANAR_CHANNELS + own_vector];
  floatv sums[OPEN_ROWS][COLUMNS] = {{0}};

  // Loads run AHEAD turns early, into the cells that a turn has just used up.
#pragma unroll 1
  for (int first = 0; first < TURNS; first += AHEAD) {
    UNROLL for (int slot = 0; slot < AHEAD; ++slot) {
      const int turn = first + slot;
      if (TURNS % AHEAD != 0 && turn == TURNS) return;
      floatv values[STRIDE_Y][WINDOW_WIDTH];
      UNROLL for (int j = 0; j < STRIDE_Y; ++j) {
        UNROLL for (int i = 0; i < WINDOW_WIDTH; ++i) values[j][i] = value_of(cells[slot][j][i], g);
      }
      load_turn(cells[slot], input, x, y, turn + AHEAD, g);
      multiply_turn(sums, values, w);

      const int row = turn - (OPEN_ROWS - 1);
      if (row < 0 || top + row >= OUTPUT_HEIGHT) continue;
      UNROLL for (int column = 0; column < COLUMNS; ++column) {
        if (OUTPUT_WIDTH % COLUMNS != 0 && left + column >= OUTPUT_WIDTH) continue;
        const sumv sum = convert_sumv(sums[OPEN_ROWS - 1][column]);
        const index_t pixel = (index_t)row * OUTPUT_WIDTH + column;
        const operandv own = READS_OPERAND ? operand[pixel * OPERAND_PITCH] : (operandv)0;
        output[pixel * OUTPUT_PITCH] = narrow(finish_with(own, sum, channels, epilogue, constants));
      }
    }
  }
}
