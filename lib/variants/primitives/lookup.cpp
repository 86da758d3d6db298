#include "core/integers.h"
#include "variants/common/program.h"
#include "variants/primitives/primitives.h"

namespace convrun::primitives {

Plan plan_of(const Lookup& lookup, const Layer& layer, const DeviceInfo& device) {
  const int64_t items = layer.output.size();
  Plan plan;
  plan.launches.push_back(launch_items(
      typed_program("primitives/lookup.cl", layer, 1), "look_up_cells", items, device,
      {kInput, BufferRef{BufferRef::Role::input, 1}, kOutput, by_value(items),
       by_value(wrap32(lookup.cells)), by_value(lookup.indices), by_value(lookup.inner)}));
  return plan;
}

}  // namespace convrun::primitives
