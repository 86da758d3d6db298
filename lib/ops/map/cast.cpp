#include "ops/map/cast.h"

#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {

Layer make_cast(const Request& request) {
  if (!request.output_dtype) throw Error("missing", "Give the type to cast to.").at("output.dtype");
  return map_layer(start_layer(request, *request.output_dtype), Cast());
}

Layer read_cast(LayerReader& reader) { return make_cast(reader.read_request({})); }
Op cast_op() { return {"cast", make_cast}; }

}  // namespace convrun
