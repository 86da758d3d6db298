#include "ops/map/condition.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/map/binary.h"
#include "ops/validation.h"

namespace convrun {
namespace {

const Names<Relation> kRelationNames{
    {"equal", Relation::equal},     {"not_equal", Relation::not_equal},
    {"less", Relation::less},       {"less_equal", Relation::less_equal},
    {"greater", Relation::greater}, {"greater_equal", Relation::greater_equal}};

// The last two inputs are the values, which are of one type. Without `output`, that is the
// output's.
Layer broadcasting(const Request& request, size_t count, std::optional<DType> output,
                   MapFunction function) {
  std::vector<TensorInfo> inputs = request.partners;
  inputs.insert(inputs.begin(), request.input);
  if (inputs.size() != count) {
    throw Error(formatted("is not {} tensors", count), formatted("List {}.", count)).at("inputs");
  }
  const TensorInfo& value = inputs[count - 2];
  require_dtype(value.dtype, {DType::float32, DType::float16, DType::bfloat16, DType::int32},
                formatted("inputs[{}].dtype", count - 2));
  check_partner(value, inputs.back(), count - 1);
  Layer layer = start_layer(request, output.value_or(value.dtype));
  require_dtype(layer.output.dtype, {output.value_or(value.dtype)}, "output.dtype");
  for (const TensorInfo& input : inputs) {
    layer.output.shape = broadcast_shape(layer.output.shape, input.shape);
  }
  layer.inputs = inputs;
  return map_layer(finish_layer(layer, Map(), request), std::move(function));
}

}  // namespace

Layer make_compare(const Request& request, Relation relation) {
  return broadcasting(request, 2, DType::int32, Compare{relation});
}

Layer read_compare(LayerReader& reader) {
  const Request request = reader.read_request({"inputs", "relation"});
  return make_compare(request, reader["relation"].choice(kRelationNames));
}

Op compare_op(Relation relation) {
  return {"compare", [=](const Request& request) { return make_compare(request, relation); },
          [=](KeyWriter& keys) { keys.text("relation", kRelationNames.of(relation)); }};
}

Layer make_select(const Request& request) {
  require_dtype(request.input.dtype, {DType::int32}, "inputs[0].dtype");
  return broadcasting(request, 3, std::nullopt, Select());
}

Layer read_select(LayerReader& reader) { return make_select(reader.read_request({"inputs"})); }
Op select_op() { return {"select", make_select}; }

}  // namespace convrun
