#pragma once

#include "ops/op.h"

namespace convrun {

// `value` is a real one, even for an 8-bit tensor.
Layer make_pad(const Request& request, const Shape& before, const Shape& after, Border border,
               double value);

struct PadRequest {
  std::vector<std::array<int64_t, 2>> pads;  // before and after each axis
  Border border = Border::constant;
  double value = 0;
};

Layer read_pad(LayerReader& reader);
Op pad_op(const PadRequest& pad);

}  // namespace convrun
