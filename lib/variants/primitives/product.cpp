#include "core/integers.h"
#include "variants/common/program.h"
#include "variants/primitives/primitives.h"

namespace convrun::primitives {

Plan plan_of(const Product& product, const Layer& layer, const DeviceInfo& device) {
  constexpr int64_t kRows = 4;
  const int64_t lanes = device.type == DeviceType::cpu ? 8 : 4;
  Program program = typed_program("primitives/product.cl", layer, lanes, device);
  program.define("ROWS", kRows);
  const int64_t tiles =
      product.batch * ceil_div(product.rows, kRows) * ceil_div(product.columns, lanes);
  Plan plan;
  plan.launches.push_back(
      launch_items(program, "multiply_matrices", tiles, device,
                   {kInput, BufferRef{BufferRef::Role::input, 1}, kOutput, by_value(product.batch),
                    by_value(product.rows), by_value(product.terms), by_value(product.columns),
                    by_value(product.left_step), by_value(product.right_step)}));
  return plan;
}

}  // namespace convrun::primitives
