#pragma once

#include <algorithm>

#include "core/integers.h"
#include "variants/primitives/vectors.h"

namespace convrun::primitives {

// A pool or a resize, as kernels/primitives/places.cl takes it.
struct PixelWork {
  Program program;
  Places places;

  // Gives each work-item up to `most` rows, while enough work-items remain.
  void take_strips(int64_t most, const DeviceInfo& device) {
    const int64_t columns = places.items / places.rows;
    while (most > 1 && columns * ceil_div(places.rows, most) < filling_items(device)) most /= 2;
    places.strip_rows = even_part(places.rows, most);
    places.strips = divisor_of(ceil_div(places.rows, places.strip_rows));
    places.items = columns * places.strips.value;
  }
};

template <typename SpatialAxis>
bool has_even_pixels(const Volume<SpatialAxis>& volume, const Layer& layer) {
  return has_even_runs(layer.input(), volume.inner) && has_even_runs(layer.output, volume.inner);
}

template <typename SpatialAxis>
PixelWork pixel_work(const std::string& name, const Volume<SpatialAxis>& volume,
                     const std::array<int64_t, 3>& taps, const Layer& layer,
                     const DeviceInfo& device) {
  const DType dtype = layer.output.dtype;
  const int64_t lanes = lanes_for(volume.inner, kVectorBytes / size_of(dtype), device);
  const auto& [z, y, x] = volume.axes;
  const int64_t pitch = run_pitch(layer.input(), volume.inner);
  PixelWork work{
      program_of(name, layer, lanes, device),
      {divisor_of(volume.inner / lanes), divisor_of(x.output), divisor_of(y.output),
       divisor_of(z.output), layer.output.size() / lanes, y.output, 1, layer.input().view.offset,
       layer.output.view.offset, run_pitch(layer.output, volume.inner),
       z.input * y.input * x.input * pitch, y.input * x.input * pitch, x.input * pitch, pitch}};
  // More would not fit in registers. A CPU gains little, and would compile for each window.
  constexpr int64_t kMostUnrolledTaps = 27;
  if (device.type != DeviceType::cpu && taps[0] * taps[1] * taps[2] <= kMostUnrolledTaps) {
    work.program.define({{"TAPS_Z", taps[0]}, {"TAPS_Y", taps[1]}, {"TAPS_X", taps[2]}});
  }
  return work;
}

}  // namespace convrun::primitives
