#include "variants/wgmma/tensor_maps.h"

#include "core/integers.h"
#include "variants/common/program.h"

namespace convrun::wgmma {
namespace {

TensorMap map_of(const Layout& layout, int64_t pass, int64_t channels,
                 std::array<int64_t, 4> sizes) {
  TensorMap map{(layout.offset + layout.pass_starts[pass]) * layout.element_bytes,
                {},
                {wrap32(channels * layout.element_bytes)},
                {1, 1, 1, 1, 1},
                {1, 1, 1, 1, 1}};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    map.strides[axis] = layout.strides[axis] * layout.element_bytes;
    map.sizes[axis + 1] = wrap32(sizes[axis]);
  }
  return map;
}

TensorMap input_map(const Problem& problem, const Tiling& t) {
  const Geometry& g = problem.geometry;
  TensorMap map = map_of(problem.input, 0, int64_t{g.groups} * g.group_inputs,
                         {g.x.input, g.y.input, g.z.input, problem.images});
  map.box[0] = wrap32(t.shape.cell_bytes);
  map.box[1] = wrap32(t.patch_pitch * (map.steps[1] = g.x.stride));
  map.box[2] = wrap32(t.patch_rows / t.patch_boxes() * (map.steps[2] = g.y.stride));
  map.box[3] = wrap32(t.patch_planes * (map.steps[3] = g.z.stride));
  if (t.shape.patch_chunks > 1) {
    map.sizes[4] = map.sizes[0] / map.box[0];
    map.strides[3] = map.sizes[0] = map.box[0];
    map.box[4] = wrap32(t.shape.patch_chunks);
  }
  return map;
}

// Its first axes are a plane's bytes and the channels.
TensorMap planes_map(const Problem& problem, const Tiling& t) {
  const Geometry& g = problem.geometry;
  Layout layout = problem.input;
  layout.strides[0] = layout.channel_stride;
  TensorMap map =
      map_of(layout, 0, g.x.input, {g.group_inputs, g.y.input, g.z.input, problem.images});
  map.box[0] = wrap32(kPlaneBoxPixels * layout.element_bytes);
  map.box[1] = wrap32(t.shape.cell_bytes / layout.element_bytes);
  return map;
}

// Of the output or the operand. It sees only this pass's pixels.
TensorMap result_map(const Layout& layout, int64_t pass, const Problem& problem, const Tiling& t) {
  const Geometry& g = problem.geometry;
  TensorMap map = map_of(layout, pass, int64_t{g.groups} * g.group_outputs,
                         {g.x.output, g.y.output, g.z.output, problem.images});
  map.box[0] = wrap32(kBlockRows * layout.element_bytes);
  map.box[1] = wrap32(t.column_pitch);
  map.box[2] = wrap32(t.shape.row_gap > 1 ? 1 : t.column_rows);
  map.box[3] = wrap32(t.shape.planes);
  return map;
}

}  // namespace

BufferRef add_tensor_maps(Plan& plan, const LaunchBuffers& buffers, const Problem& problem,
                          const Tiling& tiling) {
  constexpr int64_t kMapBytes = 128;
  const int64_t passes = problem.passes();
  const BufferRef maps = plan.add_constant(Bytes(kMapBytes * (1 + 2 * passes)));
  Program program = typed_program("nvidia/tensor_map.cl", DType::uint8, DType::uint8, 1);
  program.needs_sm_90a = true;
  const auto fill = [&](int64_t index, BufferRef elements, const TensorMap& map) {
    plan.setup.push_back({program,
                          "make_tensor_map",
                          1,
                          1,
                          {maps, by_value(wrap32(index)), elements, by_value(map)}});
  };
  if (problem.feed == Feed::boxes) fill(0, buffers.input, input_map(problem, tiling));
  if (problem.feed == Feed::plane_boxes) fill(0, buffers.input, planes_map(problem, tiling));
  for (int64_t pass = 0; pass < passes; ++pass) {
    if (problem.store == Store::boxes)
      fill(1 + pass, buffers.output, result_map(problem.output, pass, problem, tiling));
    if (problem.loads_operand_boxes())
      fill(1 + passes + pass, buffers.operand, result_map(problem.operand, pass, problem, tiling));
  }
  return maps;
}

}  // namespace convrun::wgmma
