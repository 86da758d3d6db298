#include "ops/op.h"

#include "ops/convolution/keys.h"
#include "ops/copy/concat.h"
#include "ops/copy/depth_to_space.h"
#include "ops/copy/gather.h"
#include "ops/copy/reshape.h"
#include "ops/copy/slice.h"
#include "ops/copy/tile.h"
#include "ops/copy/transpose.h"
#include "ops/lookup/take.h"
#include "ops/map/binary.h"
#include "ops/map/cast.h"
#include "ops/map/condition.h"
#include "ops/map/keys.h"
#include "ops/product/matmul.h"
#include "ops/reduce/mean.h"
#include "ops/reduce/softmax.h"
#include "ops/reduce/total.h"
#include "ops/sample/pad.h"
#include "ops/sample/resize.h"
#include "ops/window/pool.h"

namespace convrun {
namespace {

// For a reader that serves several ops.
template <auto kRead, auto... kArguments>
Layer with(LayerReader& reader) {
  return kRead(reader, kArguments...);
}

}  // namespace

const Names<OpReader>& op_readers() {
  using Kind = ConvolutionKind;
  static const Names<OpReader> readers{
      {"conv1d", with<read_convolution, Kind::ordinary, 1>},
      {"conv2d", with<read_convolution, Kind::ordinary, 2>},
      {"conv3d", with<read_convolution, Kind::ordinary, 3>},
      {"depthwise_conv2d", with<read_convolution, Kind::depthwise, 2>},
      {"transpose_conv1d", with<read_convolution, Kind::transposed, 1>},
      {"transpose_conv2d", with<read_convolution, Kind::transposed, 2>},
      {"transpose_conv3d", with<read_convolution, Kind::transposed, 3>},
      {"fully_connected", with<read_convolution, Kind::fully_connected, 0>},
      {"activation", read_activation_layer},
      {"requantize", read_requantize},
      {"quantize", read_quantize},
      {"dequantize", read_dequantize},
      {"add", with<read_binary, Arithmetic::add>},
      {"sub", with<read_binary, Arithmetic::sub>},
      {"mul", with<read_binary, Arithmetic::mul>},
      {"div", with<read_binary, Arithmetic::div>},
      {"minimum", with<read_binary, Arithmetic::minimum>},
      {"maximum", with<read_binary, Arithmetic::maximum>},
      {"pow", with<read_binary, Arithmetic::pow>},
      {"squared_difference", with<read_binary, Arithmetic::squared_difference>},
      {"cast", read_cast},
      {"compare", read_compare},
      {"select", read_select},
      {"max_pool", with<read_pooling, Reduction::max>},
      {"average_pool", with<read_pooling, Reduction::average>},
      {"mean", read_mean},
      {"reduce_sum", with<read_total, Total::sum>},
      {"reduce_product", with<read_total, Total::product>},
      {"reduce_max", with<read_total, Total::max>},
      {"reduce_min", with<read_total, Total::min>},
      {"softmax", read_softmax},
      {"concat", read_concat},
      {"pad", read_pad},
      {"reshape", read_reshape},
      {"transpose", read_transpose},
      {"depth_to_space", read_depth_to_space},
      {"space_to_depth", read_space_to_depth},
      {"slice", read_slice},
      {"gather", read_gather},
      {"take", read_take},
      {"matmul", read_matmul},
      {"tile", read_tile},
      {"resize", read_resize}};
  return readers;
}

}  // namespace convrun
