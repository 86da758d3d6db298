#pragma once

#include "ops/op.h"

namespace convrun {

// DCR is TensorFlow's order of the input's channels, and CRD that of PyTorch's PixelShuffle.
enum class BlockOrder { dcr, crd };
inline const Names<BlockOrder> kBlockOrderNames{{"dcr", BlockOrder::dcr}, {"crd", BlockOrder::crd}};

Layer make_depth_to_space(const Request& request, int64_t block, BlockOrder order);

Layer read_depth_to_space(LayerReader& reader);
Op depth_to_space_op(int64_t block, BlockOrder order);

// The inverse.
Layer make_space_to_depth(const Request& request, int64_t block, BlockOrder order);
Layer read_space_to_depth(LayerReader& reader);
Op space_to_depth_op(int64_t block, BlockOrder order);

}  // namespace convrun
