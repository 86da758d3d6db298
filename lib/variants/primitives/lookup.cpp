#include "variants/primitives/lookup.h"

#include "core/integers.h"
#include "variants/common/program.h"
#include "variants/primitives/primitives.h"

namespace convrun::primitives {

void add_lookup(Plan& plan, const Layer& layer, const LayerBuffers& buffers,
                const DeviceInfo& device) {
  const Lookup& lookup = *layer.lookup();
  const int64_t items = layer.output.size();
  const View view = layer.input().view;
  const int64_t pitch = view.pitch != 0 ? view.pitch : lookup.cells * lookup.inner;
  Program program = typed_program("primitives/lookup.cl", layer, 1, device);
  program.define("HAS_TABLES", lookup.tables.empty() ? 0 : 1);
  const BufferRef tables =
      lookup.tables.empty() ? buffers.inputs[1] : plan.add_constant(lookup.tables);
  plan.launches.push_back(
      launch_items(program, "look_up_cells", items, device,
                   {buffers.inputs[0], buffers.inputs[1], tables, buffers.outputs[0],
                    by_value(items), by_value(wrap32(lookup.cells)), by_value(lookup.indices),
                    by_value(lookup.inner), by_value(view.offset), by_value(pitch)}));
}

Plan plan_of(const Lookup& /*lookup*/, const Layer& layer, const DeviceInfo& device) {
  Plan plan;
  add_lookup(plan, layer, own_buffers(layer), device);
  return plan;
}

}  // namespace convrun::primitives
