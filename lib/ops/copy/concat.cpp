#include "ops/copy/concat.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {
namespace {

Copy joining_copy(const Layer& layer, size_t axis) {
  Copy copy;
  Strided to{0, strides_of(layer.output.shape)};
  for (const TensorInfo& input : layer.inputs) {
    copy.pieces.push_back({copy.pieces.size(), input.shape, {0, strides_of(input.shape)}, to});
    to.offset += input.shape[axis] * to.strides[axis];
  }
  return copy;
}

}  // namespace

Layer make_concat(const Request& request, const std::vector<TensorInfo>& inputs, int64_t axis) {
  const TensorInfo& first = request.input;
  const bool rescales = is_8bit(first.dtype) && first.quantization.has_scale();
  Layer layer = rescales ? start_computing(request) : start_keeping(request);
  const size_t joined = checked_axis(axis, first.shape.size());
  for (size_t i = 1; i < inputs.size(); ++i) {
    check_partner(first, inputs[i], i);
    const std::string key = formatted("inputs[{}]", i);
    if (!rescales && inputs[i].quantization != first.quantization) {
      throw Error("its scale or zero point is not the first input's",
                  "Only 8-bit inputs that all have scales are rescaled.")
          .at(key);
    }
    Shape shape = inputs[i].shape;
    if (shape.size() == first.shape.size()) shape[joined] = first.shape[joined];
    if (shape != first.shape) {
      throw Error(formatted("the shape {} does not join {} along axis {}",
                            to_string(inputs[i].shape), to_string(first.shape), joined),
                  "The other axes must be equal.")
          .at(key);
    }
    layer.output.shape[joined] += inputs[i].shape[joined];
  }
  layer.inputs = inputs;
  return finish_layer(layer, joining_copy(layer, joined), request);
}

Layer read_concat(LayerReader& reader) {
  const Request request = reader.read_request({"inputs", "axis"});
  return concat_op(reader.read_axis(request)).make(request);
}

Op concat_op(int64_t axis) {
  return {"concat",
          [=](const Request& request) {
            std::vector<TensorInfo> inputs = request.partners;
            inputs.insert(inputs.begin(), request.input);
            return make_concat(request, inputs, axis);
          },
          [=](KeyWriter& keys) { keys.integer("axis", axis); }};
}

}  // namespace convrun
