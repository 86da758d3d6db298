#include "ops/sample/pad.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {

Layer make_pad(const Request& request, const Shape& before, const Shape& after, Border border,
               double value) {
  Layer layer = start_keeping(request);
  Shape& shape = layer.output.shape;
  if (before.size() != shape.size()) {
    throw Error(formatted("has {} for a tensor of rank {}", counted(std::ssize(before), "pair"),
                          shape.size()),
                "Give [before, after] for every axis.")
        .at("pads");
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] += before[axis] + after[axis];
    if (shape[axis] < 1) check_extent(shape[axis], "pads");
  }
  return finish_layer(layer, Sample{Pad{before, border, stored_value(request, value, "value")}},
                      request);
}

Layer read_pad(LayerReader& reader) {
  const Request request = reader.read_request({"pads", "mode", "value"});
  PadRequest pad;
  for (const Field& item : reader["pads"].items()) {
    const Shape pair = item.is_list() ? item.integers(kAmounts) : Shape(2, item.integer(kAmounts));
    if (pair.size() != 2) throw item.error("is no pair", "Give [before, after].");
    pad.pads.push_back({pair[0], pair[1]});
  }
  pad.border = reader["mode"].choice(kBorderNames, Border::constant);
  pad.value = reader["value"].any_number();
  return pad_op(pad).make(request);
}

Op pad_op(const PadRequest& pad) {
  return {"pad",
          [=](const Request& request) {
            Shape before;
            Shape after;
            for (const auto& [first, second] : pad.pads) {
              check_integers({first, second}, kAmounts, formatted("pads[{}]", before.size()));
              before.push_back(first);
              after.push_back(second);
            }
            return make_pad(request, before, after, pad.border, pad.value);
          },
          [=](KeyWriter& keys) {
            keys.pairs("pads", pad.pads);
            keys.text("mode", kBorderNames.of(pad.border));
            keys.real("value", pad.value);
          }};
}

}  // namespace convrun
