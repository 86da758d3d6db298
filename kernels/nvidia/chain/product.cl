// A convolution on tensor cores. Each warp takes blocks of 16 channels by 8 pixels over its split
// of the sum, and loads their fragments straight into registers: lane 4g + t takes piece t of each
// chunk, of pixel g. The weights are packed in the same order, as [block][chunk][half][lane].

#pragma once

#include "nvidia/chain/pieces.cl"

#define MOST_CHANNEL_BLOCKS 2
#define MOST_PIXEL_BLOCKS 4
#define EACH_CHANNEL_BLOCK EACH(c, form.channel_blocks, MOST_CHANNEL_BLOCKS)
#define EACH_PIXEL_BLOCK EACH(p, form.pixel_blocks, MOST_PIXEL_BLOCKS)
#define EACH_CHUNK EACH(d, form.depth, LINK_MOST_DEPTH)

typedef struct {
  int channel_blocks, pixel_blocks, depth;
  bool is_pointwise;
  PieceForm pieces;
} ProductForm;

// The row and column of an output pixel's first tap. One past the image's end is far outside.
INLINE int2 corner_of(LinkPointer link, int pixel) {
  const int2 place = divided(pixel, link->width);
  return (int2)(pixel < link->pixels ? place.x * link->y.stride - link->y.pad : INT_MIN / 2,
                place.y * link->x.stride - link->x.pad);
}

INLINE void multiply(Tile* tile, Grid* grid, ProductForm form) {
  LinkPointer link = tile->link;
  const int warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
  const int channel_warp_shift = link->vector_shift - 1 - form.channel_blocks;
  const int first_block = (warp & ((1 << channel_warp_shift) - 1)) * form.channel_blocks;
  const int2 share = divided(warp >> channel_warp_shift, link->pixel_warps);
  const int split = share.x, first_pixel = share.y * form.pixel_blocks * 8;

  const int chunks = (link->pieces + 3) >> 2;
  const int end_piece = min((split + 1) * link->split_chunks * 4, link->pieces);
  global const uint4* weights =
      (global const uint4*)link->weights + lane +
      (tile->channel_tile * (tile->vectors >> 2) + first_block) * chunks * 64;
  const bool picks = form.pieces.prologue == PROLOGUE_PICK;
  global const ushort* input = (global const ushort*)link->input +
                               (picks ? 0 : tile->group * link->group_inputs) +
                               tile->image * link->input_pixels * link->input_pitch;
  const int pixel = tile->first_pixel + first_pixel + lane / 4;

  float sums[MOST_CHANNEL_BLOCKS][MOST_PIXEL_BLOCKS][4] = {0};
  int done = 0;
  _Pragma("unroll 1") do {
    const int chunk = split * link->split_chunks + done;
    uint4 rows[LINK_MOST_DEPTH][MOST_CHANNEL_BLOCKS][2];
    EACH_CHUNK EACH_CHANNEL_BLOCK EACH(i, 2, 2) {
      rows[d][c][i] = load_constant_16_if((chunk + d) * 4 < end_piece,
                                          weights + (c * chunks + chunk) * 64 + d * 64 + i * 32);
    }

    Piece pieces[LINK_MOST_DEPTH];
    int places[LINK_MOST_DEPTH][MOST_PIXEL_BLOCKS];  // -1 for zeros
    EACH_CHUNK {
      const int piece = (chunk + d) * 4 + lane % 4;
      const int2 in_tap = form.is_pointwise ? (int2)(0, piece) : divided(piece, link->tap_pieces);
      const int2 step =
          divided(in_tap.x, link->kernel_width) * (int2)(link->y.dilation, link->x.dilation);
      begin_piece(&pieces[d], tile, piece < end_piece ? in_tap.y * 8 : -1, form.pieces);
      const int channel = picks ? 0 : pieces[d].channel;
      EACH_PIXEL_BLOCK {
        const int2 cell = corner_of(link, pixel + p * 8) + step;
        const bool is_inside = form.is_pointwise
                                   ? pixel + p * 8 < link->pixels
                                   : (uint)cell.x < link->y.input && (uint)cell.y < link->x.input;
        const uint source =
            form.is_pointwise ? pixel + p * 8 : (uint)cell.x * link->x.input + cell.y;
        places[d][p] =
            unhoisted(is_inside && piece < end_piece ? source * link->input_pitch + channel : -1);
      }
    }

    if (done == 0) await_others(grid);
    uint4 columns[LINK_MOST_DEPTH][MOST_PIXEL_BLOCKS];
    EACH_CHUNK {
      EACH_PIXEL_BLOCK {
        columns[d][p] =
            load_piece(input + places[d][p], places[d][p] >= 0, &pieces[d], form.pieces);
      }
      if (form.pieces.prologue == PROLOGUE_GATE) load_gate(&pieces[d], tile, form.pieces);
    }
    if (done == 0) load_operands(tile);

    EACH_CHUNK EACH_PIXEL_BLOCK {
      // Without padding, pixels outside are never stored, and zero constants leave zeros.
      const uint4 piece =
          after_prologue(columns[d][p], !form.is_pointwise, places[d][p], &pieces[d], form.pieces);
      EACH_CHANNEL_BLOCK {
        add_products(&tile->shared->exchange, sums[c][p], rows[d][c][0], piece.lo);
        add_products(&tile->shared->exchange, sums[c][p], rows[d][c][1], piece.hi);
      }
    }
    done += form.depth;
  }
  while (done < link->split_chunks)
    ;

  if (split >= link->splits) return;
  const int pitch = sums_pitch(tile) * LINK_LANES;
  local float* to = (local float*)tile->shared->sums + first_block * 16 + lane / 4 +
                    (split * link->tile_pixels + first_pixel + lane % 4 * 2) * pitch;
  EACH_CHANNEL_BLOCK EACH_PIXEL_BLOCK EACH(i, 4, 4) {
    to[(p * 8 + i % 2) * pitch + c * 16 + i / 2 * 8] = sums[c][p][i];
  }
}
