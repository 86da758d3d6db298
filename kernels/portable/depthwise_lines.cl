// Depthwise convolution with windows of any size and rank, all known at compile time.
//
// A work-item sums a tile of ROWS by COLUMNS outputs for LANES channels. It takes the window a
// patch at a time, BAND rows by SEGMENT columns of taps: the patch's weights wait in registers
// while each input line under it passes once. Along an axis with a stride of 1, a tile's outputs
// lie a dilation apart, which is its GAP, so that they still share their inputs.
//
// With DOTS, a weight is the bytes of four neighbouring taps, and meets four neighbouring cells.
// The host has then taken the input's zero point into the bias.
//
// Where channels are first, each of the PLANAR_CHANNELS is an image of one channel.

#include "common/bytes.cl"
#include "common/epilogue.cl"
#include "common/words.cl"

#define VECTORS (CHANNELS / LANES)
#define WEIGHT_PITCH (VECTORS * PLANAR_CHANNELS)
#define TAPS_PER_WEIGHT (DOTS ? 4 : 1)
#define WEIGHTS_FOR(taps) (((taps) + TAPS_PER_WEIGHT - 1) / TAPS_PER_WEIGHT)
// In gaps.
#define STEP_Y (DILATION_Y / GAP_Y)
#define STEP_X (DILATION_X / GAP_X)
#define PATCH_HEIGHT ((ROWS - 1) * STRIDE_Y + (BAND - 1) * STEP_Y + 1)
#define PATCH_WIDTH(taps) ((COLUMNS - 1) * STRIDE_X + ((taps)-1) * STEP_X + 1)
// Where one tile takes whole rows, the compiler knows which of its cells are padding.
#define KNOWS_PADDING (TILES_X == 1 && SEGMENT == TAPS_X)

// Of one line: what the weights meet, by the first cell that they are on.
INLINE void load_line(sumv* values, global const input_t* line, bool has_line, int x, int taps,
                      struct Geometry g) {
  const uint4 padding = INPUT == BYTE ? (g.input_zero ^ g.input_flip) * EACH_BYTE : 0;
  LANES_OF(uintv, uint) latest = {0};
  UNROLL for (int i = 0; i < PATCH_WIDTH(SEGMENT) + TAPS_PER_WEIGHT - 1; ++i) {
    const bool is_inside =
        has_line & (i < PATCH_WIDTH(taps)) & ((uint)(x + i * GAP_X) < INPUT_WIDTH);
    const uint4 words = is_inside ? load_words(line + (index_t)i * GAP_X * INPUT_PITCH) : padding;
#if DOTS
    UNROLL for (int lane = 0; lane < LANES; ++lane) {
      latest.lane[lane] = shift_in(latest.lane[lane], words.x ^ SIGN_FLIP * EACH_BYTE, lane);
    }
    if (i >= 3) values[i - 3] = as_intv(latest.all);
#elif INPUT == BYTE
    values[i] = values_of(words, g.input_flip) - g.input_zero;
#else
    values[i] = values_of(words, 0);
#endif
  }
}

// `corner` is the patch's first cell, at `x` and `y`. It is `taps` wide.
INLINE void add_patch(sumv sums[ROWS][COLUMNS], global const input_t* corner, bool has_plane, int y,
                      int x, int taps, global const sumv* weights, struct Geometry g) {
  sumv w[BAND][WEIGHTS_FOR(SEGMENT)];
  UNROLL for (int j = 0; j < BAND; ++j) {
    UNROLL for (int i = 0; i < WEIGHTS_FOR(SEGMENT); ++i) {
      if (i < WEIGHTS_FOR(taps)) w[j][i] = weights[(j * WEIGHTS_FOR(TAPS_X) + i) * WEIGHT_PITCH];
    }
  }
  UNROLL for (int line = 0; line < PATCH_HEIGHT; ++line) {
    sumv values[PATCH_WIDTH(SEGMENT)];
    load_line(values, corner + (index_t)line * GAP_Y * INPUT_WIDTH * INPUT_PITCH,
              has_plane & ((uint)(y + line * GAP_Y) < INPUT_HEIGHT), x, taps, g);
    UNROLL for (int row = 0; row < ROWS; ++row) {
      const int below = line - row * STRIDE_Y;
      if (below < 0 || below % STEP_Y != 0 || below / STEP_Y >= BAND) continue;
      UNROLL for (int i = 0; i < WEIGHTS_FOR(SEGMENT); ++i) {
        UNROLL for (int column = 0; column < COLUMNS; ++column) {
          const int cell = column * STRIDE_X + i * TAPS_PER_WEIGHT * STEP_X;
          const bool is_padding =
              KNOWS_PADDING && !DOTS && (uint)(cell * GAP_X - PAD_X) >= INPUT_WIDTH;
          if (i >= WEIGHTS_FOR(taps) || is_padding) continue;
          sums[row][column] =
              add_lane_products(sums[row][column], values[cell], w[below / STEP_Y][i]);
        }
      }
    }
  }
}

// Tiles that share a gap's worth of outputs are neighbours.
INLINE int first_output(uint tile, int size, int gap) {
  return tile / gap * size * gap + tile % gap;
}

// weights: [plane][row][weight][channel]. The pitches and starts of tensors are in elements.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void convolve_lines(
    global const input_t* restrict input, global const sumv* restrict weights,
    global const int* restrict constants, global output_t* restrict output,
    global const operand_t* restrict operand, struct Geometry g, struct Epilogue epilogue) {
  // SHARERS runs of RUN work-items take the same channels, so that a cache serves their weights.
  const uint item = get_global_id(0);
  const int channel = (item / (RUN * SHARERS) % (VECTORS / RUN) * RUN + item % RUN) * LANES;
  const uint tile = item / (VECTORS * SHARERS) * SHARERS + item / RUN % SHARERS;
  // Neighbours in a row come first where they are neighbours in memory, and otherwise last.
  const uint across = PLANAR_CHANNELS > 1 ? tile : tile / (OUTPUT_DEPTH * TILES_Y);
  const uint down = PLANAR_CHANNELS > 1 ? tile / TILES_X : tile;
  const int plane = down % OUTPUT_DEPTH;
  const int top = first_output(down / OUTPUT_DEPTH % TILES_Y, ROWS, GAP_Y);
  const int left = first_output(across % TILES_X, COLUMNS, GAP_X);
  const index_t image = tile / (OUTPUT_DEPTH * TILES_Y * TILES_X);
  if (image >= IMAGES) return;
  input += INPUT_START + channel;
  const int own_channel = channel + image % PLANAR_CHANNELS;
  weights += own_channel / LANES;

  sumv sums[ROWS][COLUMNS] = {{0}};
  _Pragma("unroll 1") for (int band = 0; band < TAPS_Z * TAPS_Y; band += BAND) {
    const int z = plane * STRIDE_Z - PAD_Z + band / TAPS_Y * DILATION_Z;
    const int y = top * STRIDE_Y - PAD_Y + band % TAPS_Y * DILATION_Y;
    const bool has_plane = (uint)z < INPUT_DEPTH;
    if (!DOTS && !(has_plane && y < INPUT_HEIGHT && y + (PATCH_HEIGHT - 1) * GAP_Y >= 0)) continue;
    int x = left * STRIDE_X - PAD_X;
    const index_t line = ((image * INPUT_DEPTH + z) * INPUT_HEIGHT + y) * INPUT_WIDTH;
    global const sumv* own = weights + (index_t)band * WEIGHTS_FOR(TAPS_X) * WEIGHT_PITCH;
    _Pragma("unroll 1") for (int segment = 0; segment < TAPS_X / SEGMENT; ++segment) {
      add_patch(sums, input + (line + x) * INPUT_PITCH, has_plane, y, x, SEGMENT, own, g);
      x += SEGMENT * DILATION_X;
      own += WEIGHTS_FOR(SEGMENT) * WEIGHT_PITCH;
    }
    if (TAPS_X % SEGMENT != 0) {
      add_patch(sums, input + (line + x) * INPUT_PITCH, has_plane, y, x, TAPS_X % SEGMENT, own, g);
    }
  }

  const Channels channels = load_channels(constants, epilogue, own_channel);
  const index_t corner =
      ((image * OUTPUT_DEPTH + plane) * OUTPUT_HEIGHT + top) * OUTPUT_WIDTH + left;
  output += corner * OUTPUT_PITCH + OUTPUT_START + channel;
  operand += corner * OPERAND_PITCH + OPERAND_START + channel;
  UNROLL for (int row = 0; row < ROWS; ++row) {
    if (OUTPUT_HEIGHT % (ROWS * GAP_Y) != 0 && top + row * GAP_Y >= OUTPUT_HEIGHT) continue;
    UNROLL for (int column = 0; column < COLUMNS; ++column) {
      if (OUTPUT_WIDTH % (COLUMNS * GAP_X) != 0 && left + column * GAP_X >= OUTPUT_WIDTH) continue;
      const index_t pixel = (index_t)row * GAP_Y * OUTPUT_WIDTH + column * GAP_X;
      const operandv own =
          READS_OPERAND ? *(global const operandv*)(operand + pixel * OPERAND_PITCH) : (operandv)0;
      *(global outputv*)(output + pixel * OUTPUT_PITCH) =
          narrow(finish_with(own, sums[row][column], channels, epilogue, constants));
    }
  }
}
