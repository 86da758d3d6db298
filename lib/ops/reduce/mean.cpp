#include "ops/reduce/mean.h"

#include "ops/reduce/axes.h"
#include "ops/validation.h"

namespace convrun {

Layer make_mean(const Request& request, const std::vector<int64_t>& axes, bool keep_axes) {
  Layer layer = start_computing(request);
  const Groups groups = groups_along(request.input.shape, axes, "axes");
  layer.output.shape = reduced_shape(request.input.shape, axes, keep_axes);
  return finish_layer(layer, Reduce{groups, Mean()}, request);
}

}  // namespace convrun
