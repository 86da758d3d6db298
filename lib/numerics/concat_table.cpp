#include "numerics/concat_table.h"

#include "numerics/conventions.h"
#include "numerics/fixed_point.h"

namespace convrun {

ByteTable concat_table(const Layer& layer, size_t input) {
  const Quantization from = layer.inputs[input].quantization;
  const Quantization to = layer.output.quantization;
  const IntegerRange range = range_of(layer.output.dtype);
  const auto steps = [&](int64_t stored) {
    if (from == to) return stored - to.zero_point;
    if (is_onnx(layer.rounding)) {
      const float real = static_cast<float>(stored - from.zero_point) * from.scale;
      return round_to_integer(real / to.scale, true);
    }
    const float scale = from.scale * (1 / to.scale);
    const float offset = static_cast<float>(-from.zero_point) * scale;
    return round_to_integer(static_cast<float>(stored) * scale + offset, false);
  };
  ByteTable table{};
  for (int64_t stored = range.low; stored <= range.high; ++stored) {
    table[static_cast<uint8_t>(stored)] =
        static_cast<uint8_t>(range.clamp(to.zero_point + steps(stored)));
  }
  return table;
}

}  // namespace convrun
