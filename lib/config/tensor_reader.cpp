#include "config/tensor_reader.h"

#include <cmath>

#include "core/random.h"
#include "io/image_file.h"
#include "io/sound_file.h"
#include "io/tensor_file.h"
#include "ops/validation.h"

namespace convrun {
namespace {

constexpr std::array<std::string_view, 5> kImageKeys{"channels", "mean", "std", "bgr", "resize"};

void check_keys(const Field& field, const TensorRole& role) {
  std::vector<std::string_view> keys{"file", "values", "shape", "seed", "dtype"};
  keys.insert(keys.end(), role.extra_keys.begin(), role.extra_keys.end());
  if (role.image) keys.insert(keys.end(), kImageKeys.begin(), kImageKeys.end());
  field.allow_only(keys);
  if (field["file"] && field["values"]) {
    throw field.error("has two sources", R"(Keep one of "file" and "values".)");
  }
  if (field["seed"] && (field["file"] || field["values"])) {
    throw field["seed"].error("only random data has a seed", "Remove it.");
  }
}

Tensor from_values(const Field& field, DType dtype, std::vector<std::string>& notes) {
  Shape shape;
  const std::vector<double> values = field["values"].nested_numbers(shape);
  Tensor tensor(dtype, shape);
  int64_t overflowed = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    set_checked(tensor, i, values[i], true);
    overflowed += std::isfinite(values[i]) && std::isinf(tensor.at(i)) ? 1 : 0;
  }
  if (overflowed > 0) {
    notes.push_back(formatted("warning: {} makes {} of {} infinite.", name_of(dtype),
                              counted(overflowed, "value"), field.key()));
  }
  return field["shape"] ? tensor.reshaped(read_shape(field["shape"])) : tensor;
}

TensorSource source_of(const Tensor& tensor) {
  return {{tensor.dtype(), tensor.shape(), {}}, [tensor] { return tensor; }};
}

}  // namespace

Path TensorReader::path(const Field& field) const {
  const std::string text = field.text();
  if (text.empty() || text.find('\0') != std::string::npos) {
    throw field.error("is no path", "Name a file.");
  }
  return folder_ / text;
}

TensorSource TensorReader::source(const Field& field, const TensorRole& role) {
  if (field.is_object()) check_keys(field, role);
  if (held_ != nullptr && file_of(field) && held_->contains(file_of(field).text())) {
    return source_of(held_->at(file_of(field).text()));
  }
  if (file_of(field)) return source_of(from_file(field, role));
  if (!field["values"] && !field["shape"]) {
    throw field.error(field ? "is not a tensor" : "missing",
                      R"(Give a path, or an object with "file", "values" or "shape".)");
  }
  const DType dtype = read_dtype(field).value_or(role.default_dtype);
  try {
    if (field["values"]) return source_of(from_values(field, dtype, loaded_.notes));
    loaded_.random_tensors.push_back(field.key());
    const Shape shape = read_shape(field["shape"]);
    element_count(shape, role.most_elements);  // throws past the limits
    const uint64_t seed = field["seed"] ? field["seed"].unsigned64() : role.default_seed;
    return {{dtype, shape, {}}, [=] { return random_tensor(dtype, shape, seed); }};
  } catch (const Error& error) {
    throw field[field["values"] ? "values" : "shape"].locate(error);
  }
}

Tensor TensorReader::from_file(const Field& field, const TensorRole& role) {
  const Path file = path(file_of(field));
  const auto shape = field["shape"] ? std::optional(read_shape(field["shape"])) : std::nullopt;
  Tensor tensor;
  try {
    if (role.image && is_image_file(file)) {
      tensor = from_image(field, file, *role.image);
    } else if (role.image && is_sound_file(file)) {
      tensor = from_sound(field, file, role);
    } else {
      tensor = read_tensor_file(file, {read_dtype(field), role.default_dtype,
                                       shape ? shape : role.default_shape, role.most_elements});
      for (const std::string_view key : kImageKeys) {
        if (!field[key]) continue;
        loaded_.notes.push_back(formatted("{} is for images, and has no effect on {}.",
                                          field[key].key(), file.string()));
      }
    }
  } catch (const Error& error) {
    throw file_of(field).locate(error);
  }
  if (shape && *shape != tensor.shape()) {
    throw field["shape"].error(
        formatted("{} has the shape {}", file.string(), to_string(tensor.shape())),
        "Correct the shape, or remove it.");
  }
  return tensor;
}

Tensor TensorReader::from_image(const Field& field, const Path& file, ImageOptions options) {
  options.dtype = read_dtype(field).value_or(options.dtype);
  options.quantization = read_quantization(field);
  if (field["channels"]) options.channels = field["channels"].integer({1, 4});
  if (field["bgr"]) options.bgr = field["bgr"].boolean();
  if (const Field resize = field["resize"]) {
    options.resize = read_shape(resize);
    if (options.resize.size() != 2) throw resize.error("is not a size", "Give [height, width].");
  }
  read_normalization(field, options.mean, options.deviation);
  const Tensor pixels = read_tensor_file(file, {});
  const Shape& shape = pixels.shape();
  return image_to_tensor(pixels.reshaped({shape[1], shape[2], shape[3]}), options, loaded_.notes);
}

Tensor TensorReader::from_sound(const Field& field, const Path& file, const TensorRole& role) {
  const ImageOptions& layer = *role.image;
  const int64_t channels = layer.channels > 0 ? layer.channels : -1;
  const Shape usual = layer.channels_first ? Shape{1, channels, -1} : Shape{1, -1, channels};
  const TensorInfo input{read_dtype(field).value_or(role.default_dtype),
                         field["shape"] ? read_shape(field["shape"]) : usual,
                         read_quantization(field)};
  try {
    return sound_to_tensor(read_sound_file(file), input, layer.channels_first, layer.rounding,
                           loaded_.notes);
  } catch (const Error& error) {
    throw error.in(file.string());
  }
}

std::vector<double> TensorReader::numbers(const Field& field, DType default_dtype) {
  std::vector<double> numbers;
  if (field.is_text() || field.is_object()) {
    const Tensor values = tensor(field, {default_dtype, 0, {}, {}, {}});
    for (int64_t i = 0; i < values.size(); ++i) numbers.push_back(values.at(i));
  } else {
    for (const Field& item : field.one_or_more()) numbers.push_back(item.number());
  }
  return numbers;
}

std::vector<int32_t> TensorReader::integers(const Field& field) {
  std::vector<int32_t> integers;
  for (const double number : numbers(field, DType::int32)) {
    if (number != std::trunc(number) || std::abs(number) > INT32_MAX) {
      throw field.error(formatted("{} is not a 32-bit integer", number), "Give whole numbers.");
    }
    integers.push_back(static_cast<int32_t>(number));
  }
  return integers;
}

Field file_of(const Field& tensor) { return tensor.is_text() ? tensor : tensor["file"]; }

std::optional<DType> read_dtype(const Field& tensor) {
  if (!tensor["dtype"]) return std::nullopt;
  return tensor["dtype"].choice(dtype_names());
}

Shape read_shape(const Field& field) { return field.integers({1, kMaxElements}); }

float checked_scale(const Field& field, double scale) {
  try {
    return checked_scale(scale, field.key());
  } catch (const Error& error) {
    throw field.locate(error);
  }
}

Quantization read_quantization(const Field& tensor, Quantization quantization) {
  if (const Field scale = tensor["scale"])
    quantization.scale = checked_scale(scale, scale.number());
  if (tensor["zero_point"]) quantization.zero_point = tensor["zero_point"].int32();
  return quantization;
}

void read_normalization(const Field& tensor, std::vector<float>& mean,
                        std::vector<float>& deviation) {
  if (tensor["mean"]) {
    for (const Field& item : tensor["mean"].one_or_more()) mean.push_back(item.real());
  }
  if (!tensor["std"]) return;
  for (const Field& item : tensor["std"].one_or_more()) {
    deviation.push_back(item.real());
    if (deviation.back() == 0) throw item.error("pixels are divided by it", "Use 1 to keep them.");
  }
}

}  // namespace convrun
