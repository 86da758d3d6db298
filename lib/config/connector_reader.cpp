#include <algorithm>

#include "config/activation_reader.h"
#include "config/geometry_reader.h"
#include "config/layer_reader.h"
#include "ops/copy/concat.h"
#include "ops/copy/depth_to_space.h"
#include "ops/copy/reshape.h"
#include "ops/copy/transpose.h"
#include "ops/map/binary.h"
#include "ops/reduce/mean.h"
#include "ops/reduce/softmax.h"
#include "ops/sample/pad.h"
#include "ops/sample/resize.h"
#include "ops/window/pool.h"

namespace convrun {
namespace {

constexpr IntegerRange kAmounts{-(int64_t{1} << 24), int64_t{1} << 24};

Request read_request(LayerReader& reader, std::vector<std::string_view> keys,
                     size_t spatial_rank = 0) {
  reader.allow_keys(std::move(keys));
  Request request = reader.start_request(spatial_rank);
  reader.read_input(request);
  return request;
}

// Where the layout does not give the spatial rank, a list of sizes does, or else the input.
Request read_spatial_request(LayerReader& reader, std::vector<std::string_view> keys,
                             const Field& sizes) {
  Request request = read_request(reader, std::move(keys));
  if (request.spatial_rank != 0) return request;
  request.spatial_rank = sizes.is_list() ? std::clamp<size_t>(sizes.items().size(), 1, 3)
                                         : std::clamp<size_t>(request.input.shape.size(), 4, 5) - 2;
  return request;
}

std::vector<int64_t> read_integers(const Field& field, IntegerRange range = kAmounts) {
  std::vector<int64_t> integers;
  for (const Field& item : field.items()) integers.push_back(item.integer(range));
  return integers;
}

int64_t read_axis(const LayerReader& reader, const Request& request) {
  return reader["axis"] ? reader["axis"].integer(kAmounts)
                        : static_cast<int64_t>(channel_axis_of(request));
}

bool read_flag(const Field& field) { return field && field.boolean(); }

// A number, "inf", "-inf" or "nan".
double read_value(const Field& field) {
  if (!field) return 0;
  Shape shape;
  const std::vector<double> values = field.nested_numbers(shape);
  if (!shape.empty()) throw field.error("is a list", "Give one number.");
  return values.front();
}

Activation read_clamp(LayerReader& reader) {
  return read_activation(reader["activation"], reader.tensors(), /*fused=*/false);
}

// All but the batch and the channels.
std::vector<int64_t> spatial_axes(const Request& request) {
  const int64_t rank = std::ssize(request.input.shape);
  const int64_t count = std::min<int64_t>(
      request.spatial_rank != 0 ? static_cast<int64_t>(request.spatial_rank) : rank - 2, rank);
  std::vector<int64_t> axes;
  for (int64_t i = 0; i < count; ++i) axes.push_back(i - count - (request.channels_first ? 0 : 1));
  if (axes.empty()) throw Error("missing", "This input has no spatial axes.").at("axes");
  return axes;
}

void read_resize_axes(const LayerReader& reader, size_t rank, Resize& resize) {
  const Field scales = reader["scales"];
  if (static_cast<bool>(scales) == static_cast<bool>(reader["size"])) {
    throw Error(R"(a resize takes either "size" or "scales")", "Give one of them.").at("size");
  }
  const auto per_axis = [&](const Field& field, size_t count) {
    std::vector<float> values;
    for (const Field& item : field.one_or_more()) values.push_back(item.real());
    if (!field.is_list()) values.resize(count, values.front());
    if (values.size() == count) return values;
    throw field.error(formatted("has {}", counted(std::ssize(values), "value")),
                      formatted("A {}-D layer takes {}.", rank, count));
  };
  const std::array<int64_t, 3> size = read_per_axis(reader["size"], rank, 1);
  for (size_t i = 0; i < rank; ++i) {
    ResizeAxis& axis = resize.axes[i];
    axis.output = size[i];
    if (scales) axis.scale = checked_scale(scales, per_axis(scales, rank)[i]);
    if (resize.coordinates != Coordinates::crop) continue;
    axis.start = per_axis(reader["crop"], 2 * rank)[i];
    axis.end = per_axis(reader["crop"], 2 * rank)[rank + i];
  }
  if (reader["crop"] && resize.coordinates != Coordinates::crop) {
    throw reader["crop"].error("has no effect", R"(Set "coordinates" to "tf_crop_and_resize".)");
  }
}

}  // namespace

Layer read_binary(LayerReader& reader, Arithmetic arithmetic) {
  reader.allow_keys({"inputs", "activation"});
  Request request = reader.start_request(0);
  const std::vector<TensorInfo> inputs = reader.read_inputs(request);
  if (inputs.size() != 2) throw reader["inputs"].error("is not two tensors", "List two.");
  return make_binary(request, inputs[1], {arithmetic, read_clamp(reader)});
}

Layer read_concat(LayerReader& reader) {
  reader.allow_keys({"inputs", "axis"});
  Request request = reader.start_request(0);
  const std::vector<TensorInfo> inputs = reader.read_inputs(request);
  return make_concat(request, inputs, read_axis(reader, request));
}

Layer read_pooling(LayerReader& reader, Reduction reduction) {
  std::vector<std::string_view> keys{"kernel", "strides",   "dilations",
                                     "pads",   "ceil_mode", "activation"};
  if (reduction == Reduction::average) keys.emplace_back("count_pads");
  const Field kernel = reader["kernel"];
  const Request request = read_spatial_request(reader, keys, kernel);
  if (!kernel) throw kernel.error("missing", "Give the window's size, such as 2 or [3, 3].");
  const size_t rank = request.spatial_rank;
  return make_pooling(
      request,
      {reduction, read_per_axis(kernel, rank, 1), read_per_axis(reader["strides"], rank, 1),
       read_per_axis(reader["dilations"], rank, 1), read_padding(reader["pads"], rank),
       read_flag(reader["ceil_mode"]), read_flag(reader["count_pads"]), read_clamp(reader)});
}

Layer read_mean(LayerReader& reader) {
  const Request request = read_request(reader, {"axes", "keep_axes"});
  return make_mean(request, reader["axes"] ? read_integers(reader["axes"]) : spatial_axes(request),
                   read_flag(reader["keep_axes"]));
}

Layer read_softmax(LayerReader& reader) {
  const Request request = read_request(reader, {"axis", "beta"});
  return make_softmax(request, read_axis(reader, request),
                      reader["beta"] ? reader["beta"].real() : 1);
}

Layer read_pad(LayerReader& reader) {
  const Request request = read_request(reader, {"pads", "mode", "value"});
  Shape before;
  Shape after;
  for (const Field& item : reader["pads"].items()) {
    const Shape pair = item.is_list() ? read_integers(item) : Shape(2, item.integer(kAmounts));
    if (pair.size() != 2) throw item.error("is no pair", "Give [before, after].");
    before.push_back(pair[0]);
    after.push_back(pair[1]);
  }
  const Border border = reader["mode"] ? reader["mode"].choice(kBorderNames) : Border::constant;
  return make_pad(request, before, after, border, read_value(reader["value"]));
}

Layer read_reshape(LayerReader& reader) {
  const Request request = read_request(reader, {"shape"});
  return make_reshape(request, read_integers(reader["shape"], {-1, kMaxElements}));
}

Layer read_transpose(LayerReader& reader) {
  const Request request = read_request(reader, {"order"});
  return make_transpose(request, read_integers(reader["order"]));
}

Layer read_depth_to_space(LayerReader& reader) {
  const Request request = read_request(reader, {"block_size", "mode"}, 2);
  return make_depth_to_space(
      request, reader["block_size"].integer({1, kAmounts.high}),
      reader["mode"] ? reader["mode"].choice(kBlockOrderNames) : BlockOrder::dcr);
}

Layer read_resize(LayerReader& reader) {
  const Request request = read_spatial_request(reader,
                                               {"size", "scales", "mode", "coordinates", "nearest",
                                                "cubic_a", "exclude_outside", "crop", "value"},
                                               reader[reader["size"] ? "size" : "scales"]);
  Resize resize;
  if (reader["mode"]) resize.interpolation = reader["mode"].choice(kInterpolationNames);
  if (reader["coordinates"]) resize.coordinates = reader["coordinates"].choice(kCoordinateNames);
  if (reader["nearest"]) resize.nearest = reader["nearest"].choice(kNearestNames);
  if (reader["cubic_a"]) resize.cubic_a = reader["cubic_a"].real();
  resize.exclude_outside = read_flag(reader["exclude_outside"]);
  read_resize_axes(reader, request.spatial_rank, resize);
  return make_resize(request, resize, read_value(reader["value"]));
}

}  // namespace convrun
