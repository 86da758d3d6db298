#include "ops/reduce/total.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/reduce/axes.h"
#include "ops/validation.h"

namespace convrun {
namespace {

const Names<Total> kTotalNames{{"reduce_sum", Total::sum},
                               {"reduce_product", Total::product},
                               {"reduce_max", Total::max},
                               {"reduce_min", Total::min}};

}  // namespace

Arithmetic arithmetic_of(Total total) {
  switch (total) {
    case Total::sum: return Arithmetic::add;
    case Total::product: return Arithmetic::mul;
    case Total::max: return Arithmetic::maximum;
    case Total::min: break;
  }
  return Arithmetic::minimum;
}

Layer make_total(const Request& request, Total total, const std::vector<int64_t>& axes,
                 bool keep_axes) {
  const DType dtype = request.input.dtype;
  if (total == Total::max || total == Total::min) {
    require_dtype(dtype, holds_reals, "input.dtype");
  } else {
    require_dtype(dtype, is_float, "input.dtype");
  }
  Layer layer = start_keeping(request);
  const Groups groups = groups_along(request.input.shape, axes, "axes");
  layer.output.shape = reduced_shape(request.input.shape, axes, keep_axes);
  return finish_layer(layer, Reduce{groups, total}, request);
}

Layer read_total(LayerReader& reader, Total total) {
  const Request request = reader.read_request({"axes", "keep_axes"});
  return make_total(request, total, read_axes(reader["axes"], request), reader["keep_axes"].flag());
}

Op total_op(Total total, const std::vector<int64_t>& axes, bool keep_axes) {
  return {std::string(kTotalNames.of(total)),
          [=](const Request& request) { return make_total(request, total, axes, keep_axes); },
          [=](KeyWriter& keys) {
            keys.integers("axes", axes);
            keys.flag("keep_axes", keep_axes);
          }};
}

}  // namespace convrun
