#include "ops/sample/resize.h"

#include <algorithm>
#include <cmath>

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "numerics/resize_taps.h"
#include "ops/geometry_keys.h"
#include "ops/set_volume.h"

namespace convrun {
namespace {

// A single number serves them all.
std::vector<double> read_reals(const Field& field, size_t rank, size_t count) {
  std::vector<double> values;
  for (const Field& item : field.one_or_more()) values.push_back(item.real());
  if (!field.is_list()) values.resize(count, values.front());
  if (values.size() == count) return values;
  throw field.error(formatted("has {}", counted(std::ssize(values), "value")),
                    formatted("A {}-D layer takes {}.", rank, count));
}

Resize with_axes(const ResizeRequest& given, size_t rank) {
  Resize resize = given.rule;
  require_finite(resize.cubic_a, "cubic_a");
  const PerAxis sizes = per_axis(given.sizes, rank, 1, "size");
  for (size_t i = 0; i < rank; ++i) {
    ResizeAxis& axis = resize.axes[i];
    axis.output = sizes[i];
    if (!given.scales.empty()) axis.scale = checked_scale(given.scales.at(i), "scales");
    if (given.crop.empty()) continue;
    axis.start = static_cast<float>(given.crop.at(i));
    axis.end = static_cast<float>(given.crop.at(rank + i));
    require_finite(axis.start, "crop");
    require_finite(axis.end, "crop");
  }
  return resize;
}

void write_keys(KeyWriter& keys, const ResizeRequest& resize) {
  const Resize& rule = resize.rule;
  if (resize.scales.empty()) {
    keys.integers("size", resize.sizes);
  } else {
    keys.reals("scales", resize.scales);
  }
  keys.text("mode", kInterpolationNames.of(rule.interpolation));
  keys.text("coordinates", kCoordinateNames.of(rule.coordinates));
  if (rule.interpolation == Interpolation::nearest) {
    keys.text("nearest", kNearestNames.of(rule.nearest));
  } else if (rule.interpolation == Interpolation::cubic) {
    keys.real("cubic_a", rule.cubic_a);
    keys.flag("exclude_outside", rule.exclude_outside);
  }
  if (resize.crop.empty()) return;
  keys.reals("crop", resize.crop);
  keys.real("value", resize.value);
}

}  // namespace

Layer make_resize(const Request& request, Resize resize, double fill) {
  require_dtype(request.input.dtype, holds_reals, "input.dtype");
  Layer layer = start_keeping(request);
  const std::array<ResizeAxis, 3> given = resize.axes;
  set_volume<ResizeAxis>(request, resize, layer, [&](size_t i, int64_t input) {
    ResizeAxis axis = given[i];
    axis.input = input;
    if (axis.scale != 0) {
      const float cells = std::floor(static_cast<float>(input) * axis.scale);
      axis.output = static_cast<int64_t>(std::clamp(cells, 0.0F, 0x1p31F));
    }
    check_extent(axis.output, axis.scale != 0 ? "scales" : "size");
    return axis;
  });
  resize.fill = stored_value(request, fill, "value");
  layer = finish_layer(layer, Sample{resize}, request);
  if (layer.output.dtype == DType::int16 && resize.interpolation != Interpolation::nearest &&
      resize_rule(layer) != ResizeRule::exact_ties_away) {
    throw Error(
        "int16 is blended only as TensorFlow Lite does it",
        R"(Use "linear" with a size, and half_pixel, align_corners or asymmetric; or floats.)")
        .at("mode");
  }
  return layer;
}

Layer read_resize(LayerReader& reader) {
  const Field scales = reader["scales"];
  const Request request =
      reader.read_spatial_request({"size", "scales", "mode", "coordinates", "nearest", "cubic_a",
                                   "exclude_outside", "crop", "value"},
                                  reader["size"] ? reader["size"] : scales);
  const size_t rank = request.spatial_rank;
  ResizeRequest resize;
  Resize& rule = resize.rule;
  rule.interpolation = reader["mode"].choice(kInterpolationNames, rule.interpolation);
  rule.coordinates = reader["coordinates"].choice(kCoordinateNames, rule.coordinates);
  rule.nearest = reader["nearest"].choice(kNearestNames, rule.nearest);
  if (reader["cubic_a"]) rule.cubic_a = reader["cubic_a"].real();
  rule.exclude_outside = reader["exclude_outside"].flag();
  if (static_cast<bool>(scales) == static_cast<bool>(reader["size"])) {
    throw Error(R"(a resize takes either "size" or "scales")", "Give one of them.").at("size");
  }
  if (scales) {
    resize.scales = read_reals(scales, rank, rank);
  } else {
    const PerAxis sizes = read_per_axis(reader["size"], rank, 1);
    resize.sizes.assign(sizes.begin(), sizes.begin() + rank);
  }
  if (rule.coordinates == Coordinates::crop) {
    resize.crop = read_reals(reader["crop"], rank, 2 * rank);
  } else if (reader["crop"]) {
    throw reader["crop"].error("has no effect", R"(Set "coordinates" to "tf_crop_and_resize".)");
  }
  resize.value = reader["value"].any_number();
  return resize_op(resize).make(request);
}

Op resize_op(const ResizeRequest& resize) {
  return {"resize",
          [=](Request request) {
            const size_t listed = std::max(resize.sizes.size(), resize.scales.size());
            request.spatial_rank = std::clamp<size_t>(listed, 1, 3);
            return make_resize(request, with_axes(resize, request.spatial_rank), resize.value);
          },
          [=](KeyWriter& keys) { write_keys(keys, resize); }};
}

}  // namespace convrun
