// A 1x1 convolution and the depthwise one after it. The wide tensor between them is never stored.
//
// As in portable/depthwise_window.cl, a work-item slides down a tile, with the weights of its OWN
// channels in registers. But where that kernel loads a cell, this one has the tensor cores compute
// it. The channels are mma's rows, and its eight columns are a pair of cells from each of a warp's
// four tiles. So lane 4g + t gets its own channels (the g-th) of its own tile (the t-th), and
// nothing passes through local memory.
//
// Each mma needs the whole warp, so no branch depends on the lane.

#include "common/epilogue.cl"
#include "nvidia/warps.cl"
#include "portable/sliding_tile.cl"

#define TILES (IMAGES * TILES_Y * TILES_X)
#define CHANNEL_BLOCKS ((CHANNELS + 8 * OWN - 1) / (8 * OWN))
#define PAIRS ((WINDOW_WIDTH + 1) / 2)
#define LAST_LEFT ((TILES_X - 1) * COLUMNS * STRIDE_X - PAD_X)  // of any window

// Four lanes hold a quarter each of a pixel's NARROW inputs, or of a channel's weights. Both are
// dealt out alike, so their order does not matter.
#define WORDS (NARROW / 8)
typedef struct {
  uint word[WORDS + WORDS % 2];
} Quarter;

INLINE void load_quarter(Quarter* quarter, global const input_t* whole, int lane) {
  uint* words = quarter->word;
  UNROLL for (int i = 0; i + 4 <= WORDS; i += 4) {
    vstore4(((global const uint4*)whole)[i + lane % 4], 0, words + i);
  }
  if (WORDS % 4 >= 2)
    vstore2(((global const uint2*)whole)[WORDS / 4 * 8 + lane % 4], WORDS / 4 * 2, words);
  if (WORDS % 2 == 1)
    vstore2((uint2)(((global const uint*)whole)[WORDS / 2 * 8 + lane % 4], 0), WORDS / 2, words);
}

typedef struct {
  index_t image;
  int left, top;  // its first output
  int x, y;       // its first cell
} Tile;

INLINE Tile tile_at(uint number) {
  number = min(number, TILES - 1U);
  const int left = number % TILES_X * COLUMNS;
  const int top = number / TILES_X % TILES_Y * ROWS;
  const Tile tile = {number / (TILES_X * TILES_Y), left, top, left * STRIDE_X - PAD_X,
                     top * STRIDE_Y - PAD_Y};
  return tile;
}

// Whether these cells of a line lie within the input in every tile.
INLINE bool are_never_padding(int first, int last) {
  return first >= PAD_X && LAST_LEFT + last < INPUT_WIDTH;
}

// Lane 4g + t feeds column g. The nearest pixel stands in for padding, whose results are masked.
INLINE void load_pair(Quarter* pixel, global const input_t* input, Tile fed, int line, int pair,
                      int lane) {
  const int y = clamp(fed.y + line, 0, INPUT_HEIGHT - 1);
  const int x = fed.x + lane / 4 % 2;
  global const input_t* row = input + (fed.image * INPUT_HEIGHT + y) * INPUT_WIDTH * NARROW_PITCH;
  // The first form leaves all the pairs one address.
  load_quarter(pixel,
               are_never_padding(2 * pair, 2 * pair + 1)
                   ? row + (index_t)x * NARROW_PITCH + 2 * pair * NARROW_PITCH
                   : row + (index_t)clamp(x + 2 * pair, 0, INPUT_WIDTH - 1) * NARROW_PITCH,
               lane);
}

// All ones or all zeros, which the compiler cannot turn into a branch.
INLINE uint mask_within(int place, uint extent) { return unhoisted(-((uint)place < extent)); }

// The expansion's steps have idle clamps of their own.
#define clamp_step(step, x, low, high) \
  (EXPANSION_IDLE_CLAMPS >> step & 1 ? x : bounded(x, low, high))

INLINE float after_steps(float x0, struct Epilogue epilogue) {
  EXPANSION_STEPS
  return EXPANSION_RESULT;
}

// Where all that follows a convolution is a clamp from 0, the host defines its CEILING as the upper
// bound's stored bits, twice. Two channels are then rounded and clamped together.
INLINE uint rectified(float2 pair, uint ceiling) {
#if NVIDIA_SM
  uint word;
  __asm__("cvt.rn.relu." PAIR_TYPE ".f32 %0, %2, %1; min.NaN." PAIR_TYPE " %0, %0, %3;"
          : "=&r"(word)
          : "f"(pair.x), "f"(pair.y), "r"(ceiling));
  return word;
#else
  const float high = pair_of(ceiling).x;
  return word_of((float2)(bounded(pair.x, 0, high), bounded(pair.y, 0, high)));
#endif
}

// Two channels of a cell, as the expansion would have stored them.
INLINE uint expanded(float2 sums, struct Epilogue expansion) {
#ifdef EXPANSION_CEILING
  return rectified(sums, EXPANSION_CEILING);
#else
  return word_of((float2)(after_steps(sums.x, expansion), after_steps(sums.y, expansion)));
#endif
}

// All that a work-item keeps for two of its channels.
typedef struct {
  Quarter expanding[2];
  float2 expansion_bias, bias;
  float2 taps[TAPS_Y * TAPS_X];
  Channels ending[2];
  float2 sums[OPEN_ROWS][COLUMNS];  // by the turns since the row was opened
} Couple;

INLINE void load_couple(Couple* couple, int channel, global const input_t* expanding,
                        global const float2* floats, global const int* constants,
                        struct Epilogue epilogue, int lane) {
  floats += channel / 2;
  couple->expansion_bias = *floats;
  UNROLL for (int k = 0; k < TAPS_Y * TAPS_X; ++k) {
    couple->taps[k] = floats[(k + 1) * (CHANNELS / 2)];
  }
  UNROLL for (int i = 0; i < 2; ++i) {
    load_quarter(couple->expanding + i, expanding + (channel + i) * NARROW, lane);
    couple->ending[i] = load_channels(constants, epilogue, channel + i);
  }
  // Sums start from the bias, so the epilogue adds -0, which costs nothing.
  couple->bias = as_float2((int2)(couple->ending[0].rescale.bias, couple->ending[1].rescale.bias));
  couple->ending[0].rescale.bias = couple->ending[1].rescale.bias = as_int(-0.0f);
}

INLINE uint2 expand(local Exchange* exchange, const Couple* couple, const Quarter* pixel,
                    struct Epilogue expansion) {
  const float2 bias = couple->expansion_bias;
  float sums[4] = {bias.x, bias.x, bias.y, bias.y};
  const uint *upper = couple->expanding[0].word, *lower = couple->expanding[1].word;
  UNROLL for (int i = 0; i < WORDS; i += 2) {
    add_products(exchange, sums, (uint4)(upper[i], lower[i], upper[i + 1], lower[i + 1]),
                 (uint2)(pixel->word[i], pixel->word[i + 1]));
  }
  return (uint2)(expanded((float2)(sums[0], sums[2]), expansion),
                 expanded((float2)(sums[1], sums[3]), expansion));
}

// To every sum that the cell reaches. A turn's first tap also ages its sums.
INLINE void add_cell(Couple* couple, float2 value, int line_of_turn, int cell) {
  UNROLL for (int kx = 0; kx < TAPS_X; ++kx) {
    const int column = (cell - kx) / STRIDE_X;
    if (cell < kx || (cell - kx) % STRIDE_X != 0 || column >= COLUMNS) continue;
    UNROLL for (int age = OPEN_ROWS - 1; age >= 0; --age) {
      const int ky = age * STRIDE_Y + line_of_turn;
      if (ky >= TAPS_Y) continue;
      const float2 sum = line_of_turn + kx > 0 ? couple->sums[age][column]
                         : age > 0             ? couple->sums[max(age - 1, 0)][column]
                                               : couple->bias;
      couple->sums[age][column] = sum + value * couple->taps[ky * TAPS_X + kx];
    }
  }
}

INLINE uint finished(const Couple* couple, int column, struct Epilogue epilogue,
                     global const int* constants) {
  const float2 sums = couple->sums[OPEN_ROWS - 1][column];
#ifdef OUTPUT_CEILING
  return rectified(sums, OUTPUT_CEILING);
#else
  return word_of((float2)(finish(sums.x, couple->ending[0], epilogue, constants),
                          finish(sums.y, couple->ending[1], epilogue, constants)));
#endif
}

INLINE void store_row(global output_t* to, bool is_wanted, int left, const Couple* couples,
                      struct Epilogue epilogue, global const int* constants) {
  UNROLL for (int column = 0; column < COLUMNS; ++column) {
    uint words[OWN / 2];
    UNROLL for (int i = 0; i < OWN / 2; ++i) {
      words[i] = finished(couples + i, column, epilogue, constants);
    }
    const bool is_output =
        (TILES_X - 1) * COLUMNS + column < OUTPUT_WIDTH || left + column < OUTPUT_WIDTH;
    store_words_if(is_wanted & is_output, to + column * OUTPUT_PITCH, words, OWN / 2);
  }
}

// expanding: [channel][input]. floats: [the expansion's bias, and then each tap][channel].
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void expand_depthwise(
    global const input_t* restrict input, global const input_t* restrict expanding,
    global const float2* restrict floats, global const int* restrict constants,
    global output_t* restrict output, struct Epilogue expansion, struct Epilogue epilogue) {
  local Exchange exchange;
  const int lane = get_local_id(0) % 32;
  const uint warp = get_global_id(0) / 32;
  const uint first_tile = warp / CHANNEL_BLOCKS * 4;
  const Tile tile = tile_at(first_tile + lane % 4), fed = tile_at(first_tile + lane / 8);
  const int wanted_channel = (warp % CHANNEL_BLOCKS * 8 + lane / 4) * OWN;
  const int channel = min(wanted_channel, CHANNELS - OWN);
  const bool has_outputs = (first_tile + lane % 4 < TILES) & (channel == wanted_channel);
  input += NARROW_START;
  output += ((tile.image * OUTPUT_HEIGHT + tile.top) * OUTPUT_WIDTH + tile.left) * OUTPUT_PITCH +
            OUTPUT_START + channel;

  Quarter pixels[PAIRS];  // loaded a line early
  UNROLL for (int i = 0; i < PAIRS; ++i) load_pair(pixels + i, input, fed, 0, i, lane);
  Couple couples[OWN / 2] = {0};
  UNROLL for (int i = 0; i < OWN / 2; ++i) {
    load_couple(couples + i, channel + 2 * i, expanding, floats, constants, epilogue, lane);
  }
  uint cell_masks[WINDOW_WIDTH];
  UNROLL for (int i = 0; i < WINDOW_WIDTH; ++i) {
    cell_masks[i] = are_never_padding(i, i) ? UINT_MAX : mask_within(tile.x + i, INPUT_WIDTH);
  }

#pragma unroll 1
  for (int turn = 0;; ++turn) {
    UNROLL for (int j = 0; j < STRIDE_Y; ++j) {
      const int line = turn * STRIDE_Y + j;
      const uint line_mask = mask_within(tile.y + line, INPUT_HEIGHT);
      UNROLL for (int pair = 0; pair < PAIRS; ++pair) {
        UNROLL for (int i = 0; i < OWN / 2; ++i) {
          const uint2 cells = expand(&exchange, couples + i, pixels + pair, expansion);
          UNROLL for (int cell = 2 * pair; cell < min(2 * pair + 2, WINDOW_WIDTH); ++cell) {
            const uint word = (cell % 2 ? cells.y : cells.x) & line_mask & cell_masks[cell];
            add_cell(couples + i, pair_of(word), j, cell);
          }
        }
        load_pair(pixels + pair, input, fed, line + 1, pair, lane);
      }
      const int row = turn - (OPEN_ROWS - 1);
      if (j != REACH_Y % STRIDE_Y || row < 0) continue;
      store_row(output + (index_t)row * OUTPUT_WIDTH * OUTPUT_PITCH,
                has_outputs & (tile.top + row < OUTPUT_HEIGHT), tile.left, couples, epilogue,
                constants);
      if (row == ROWS - 1) return;
    }
  }
}
