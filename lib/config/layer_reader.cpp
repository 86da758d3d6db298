#include "config/layer_reader.h"

#include <algorithm>
#include <utility>

#include "ops/op.h"

namespace convrun {
namespace {

struct Layout {
  size_t spatial_rank;
  bool channels_first;
};

const Names<Layout> kLayouts{{"nwc", {1, false}}, {"nhwc", {2, false}}, {"ndhwc", {3, false}},
                             {"ncw", {1, true}},  {"nchw", {2, true}},  {"ncdhw", {3, true}}};

std::optional<double> read_tolerance(const Field& field) {
  if (!field) return std::nullopt;
  if (field.number() < 0) throw field.error("is negative", "Use 0 for an exact comparison.");
  return field.number();
}

}  // namespace

bool is_produced(const Field& input) {
  if (!input || input["from"]) return true;
  return input.is_object() && !input["file"] && !input["values"] && !input["shape"];
}

LayerReader::LayerReader(Field layer, const Path& folder, std::vector<TensorInfo> produced,
                         bool is_first, const HeldTensors* held)
    : layer_(std::move(layer)),
      tensors_(folder, loaded_, held),
      produced_(std::move(produced)),
      is_first_(is_first) {}

LoadedLayer LayerReader::read() && {
  try {
    if (!layer_.is_object())
      throw layer_.error("is not a layer", R"(Give an object with an "op".)");
    if (!layer_["op"]) throw layer_["op"].error("missing", suggest("", op_readers().all()));
    loaded_.layer = layer_["op"].choice(op_readers())(*this);
    read_files();
  } catch (const Error& error) {
    throw layer_.fill_in_value(error);
  }
  return std::move(loaded_);
}

void LayerReader::allow_keys(std::vector<std::string_view> own) const {
  if (std::ranges::find(own, "inputs") == own.end()) own.emplace_back("input");
  own.insert(own.end(), {"name", "op", "layout", "rounding", "output", "expect", "comment",
                         "version", "$schema"});
  layer_.allow_only(own);
}

Request LayerReader::start_request(size_t spatial_rank) const {
  Request request;
  request.spatial_rank = spatial_rank;
  if (const Field field = layer_["layout"]) {
    const Layout layout = field.choice(kLayouts);
    if (spatial_rank != 0 && layout.spatial_rank != spatial_rank) {
      throw field.error(formatted("is not a layout of a {}-D layer", spatial_rank),
                        formatted("Use {} or {}.", kLayouts.all()[spatial_rank - 1],
                                  kLayouts.all()[spatial_rank + 2]));
    }
    request.spatial_rank = layout.spatial_rank;
    request.channels_first = layout.channels_first;
  }
  if (layer_["rounding"]) request.rounding = layer_["rounding"].choice(kRoundingNames);

  const Field output = layer_["output"];
  if (output && !output.is_text()) {
    output.allow_only({"file", "dtype", "scale", "zero_point", "mean", "std", "normalize"});
  }
  const Quantization quantization = read_quantization(output);
  request.output_dtype = read_dtype(output);
  if (output["scale"]) request.output_scale = quantization.scale;
  if (output["zero_point"]) request.output_zero_point = quantization.zero_point;
  return request;
}

std::optional<DType> LayerReader::stated_input_dtype() const {
  return produced_.empty() ? read_dtype(layer_["input"]) : produced_.front().dtype;
}

void LayerReader::read_input(Request& request, ImageOptions image, DType default_dtype) {
  image.channels_first = request.channels_first;
  image.rounding = request.rounding;
  request.input =
      read_operand(layer_["input"],
                   {default_dtype, kInputSeed, {"scale", "zero_point"}, {}, image, kMaxElements});
}

Request LayerReader::read_request(std::vector<std::string_view> keys, size_t spatial_rank) {
  const bool has_list = std::ranges::count(keys, "inputs") > 0;
  allow_keys(std::move(keys));
  Request request = start_request(spatial_rank);
  if (has_list) {
    read_inputs(request);
  } else {
    read_input(request);
  }
  return request;
}

Request LayerReader::read_spatial_request(std::vector<std::string_view> keys, const Field& sizes) {
  Request request = read_request(std::move(keys));
  if (request.spatial_rank != 0) return request;
  request.spatial_rank = sizes.is_list() ? std::clamp<size_t>(sizes.items().size(), 1, 3)
                                         : std::clamp<size_t>(request.input.shape.size(), 4, 5) - 2;
  return request;
}

int64_t LayerReader::read_axis(const Request& request) const {
  return layer_["axis"] ? layer_["axis"].integer(kAmounts)
                        : static_cast<int64_t>(channel_axis_of(request));
}

void LayerReader::read_inputs(Request& request) {
  const Field list = layer_["inputs"];
  if (list.items().empty()) throw list.error("is empty", "List the tensors.");
  TensorRole role{DType::float32, kInputSeed,  {"scale", "zero_point"}, {},
                  ImageOptions(), kMaxElements};
  role.image->channels_first = request.channels_first;
  role.image->rounding = request.rounding;
  if (!produced_.empty()) role.default_dtype = produced_.front().dtype;
  std::vector<TensorInfo> inputs;
  for (const Field& field : list.items()) {
    inputs.push_back(read_operand(field, role));
    role.default_dtype = role.image->dtype = inputs.front().dtype;
    ++role.default_seed;
  }
  request.input = inputs.front();
  request.partners.assign(inputs.begin() + 1, inputs.end());
}

TensorInfo LayerReader::read_operand(const Field& field, const TensorRole& role) {
  TensorInfo info;
  if (!is_produced(field) || next_produced_ == produced_.size()) {
    TensorSource source = tensors_.source(field, role);
    info = source.info;
    loaded_.operands.push_back(std::move(source.get));
    const bool is_random = !file_of(field) && !field["values"];
    loaded_.constants.push_back(!is_random &&
                                (!produced_.empty() || (field["values"] && !is_first_)));
  } else {
    info = produced_[next_produced_++];
    if (field) field.allow_only({"from", "scale", "zero_point", "dtype", "shape"});
    if (read_dtype(field).value_or(info.dtype) != info.dtype ||
        (field["shape"] && read_shape(field["shape"]) != info.shape)) {
      throw field.error(formatted("the earlier layer gives {}", to_string(info)),
                        "Remove dtype and shape here, or change that layer.");
    }
    loaded_.operands.emplace_back();
    loaded_.constants.push_back(false);
  }
  if (is_float(info.dtype) && field["scale"]) {
    throw field["scale"].error(
        formatted("the input is {}, which has no scale", name_of(info.dtype)),
        R"(Remove it, or give the input an 8-bit "dtype".)");
  }
  info.quantization = read_quantization(field, info.quantization);
  return info;
}

void LayerReader::read_files() {
  const Field output = layer_["output"];
  if (file_of(output)) loaded_.output_file = tensors_.path(file_of(output));
  read_normalization(output, loaded_.picture.mean, loaded_.picture.deviation);
  if (output["normalize"]) loaded_.picture.normalize = output["normalize"].boolean();

  const Field expect = layer_["expect"];
  if (!expect) return;
  if (!expect.is_text()) expect.allow_only({"file", "atol", "rtol"});
  static_cast<void>(tensors_.path(file_of(expect)));  // throws unless it is one
  loaded_.tolerance = {read_tolerance(expect["atol"]), read_tolerance(expect["rtol"])};
}

}  // namespace convrun
