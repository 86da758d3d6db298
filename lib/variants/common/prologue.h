#pragma once

// The host's half of kernels/nvidia/prologue.cl.

#include <optional>

#include "nvidia/prologue.h"
#include "ops/layer.h"

namespace convrun {

// Of a convolution of 16-bit floats. Nothing if it has a prologue of no such form.
std::optional<Prologue> prologue_form(const Layer& layer);

constexpr bool is_affine(Prologue form) {
  return form == PROLOGUE_AFFINE || form == PROLOGUE_AFFINE_RELU;
}

// The convolution as a kernel sees it that applies the prologue itself: with the input's view.
Layer around_prologue(const Layer& layer);

// Of an affine prologue, as [group][piece][factors, addends][8]. Channels past a group's have
// zeros.
Tensor affine_pieces(const Layer& layer, int64_t group_pieces);

}  // namespace convrun
