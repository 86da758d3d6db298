#include "models/model_inputs.h"

#include <algorithm>

#include "io/image_file.h"
#include "io/sound_file.h"
#include "io/tensor_file.h"
#include "models/input_flags.h"
#include "numerics/stored_values.h"

namespace convrun {
namespace {

// Where no file tells the sizes. A dynamic batch is 1.
std::optional<Shape> default_shape(const DeclaredInput& input) {
  Shape shape = input.usual_shape.empty() ? input.info.shape : input.usual_shape;
  if (!shape.empty() && shape.front() == kDynamic) shape.front() = 1;
  if (!input.has_rank || std::ranges::count(shape, kDynamic) > 0) return std::nullopt;
  return shape;
}

std::string image_story(const Tensor& pixels, const Tensor& tensor, const ImageOptions& image) {
  std::vector<std::string> steps;
  const Shape stored{pixels.shape()[0], pixels.shape()[1]};
  if (image.resize != stored) {
    steps.push_back(formatted("resized from {}x{} to {}x{} (bilinear)", stored[1], stored[0],
                              image.resize[1], image.resize[0]));
  }
  const int64_t channels = tensor.shape()[image.channels_first ? 1 : 3];
  steps.emplace_back(channels < 3 ? "grey" : image.bgr ? "BGR" : "RGB");
  if (!image.mean.empty() || !image.deviation.empty()) {
    steps.push_back(formatted("(pixel - {}) / {}{}",
                              image.mean.empty() ? "0" : join(image.mean, ","),
                              image.deviation.empty() ? "1" : join(image.deviation, ","),
                              is_float(image.dtype) ? "" : ", quantized"));
  } else if (image.dtype == DType::int8) {
    steps.emplace_back("pixel - 128");
  } else {
    steps.emplace_back(is_float(image.dtype) ? "plain pixel values (no --mean or --std)"
                                             : "plain pixel values");
  }
  return formatted("{}; as {}{}, {}", join(steps), name_of(tensor.dtype()),
                   to_string(tensor.shape()), image.channels_first ? "NCHW" : "NHWC");
}

Tensor read_image(const Path& file, const DeclaredInput& input, ImageOptions& image,
                  std::vector<std::string>& notes) {
  Shape shape = input.has_rank ? input.info.shape : Shape(4, kDynamic);
  const bool lacks_batch = shape.size() == 3;
  if (lacks_batch) shape.insert(shape.begin(), 1);
  const auto channel_axis = [&] { return image.channels_first ? 1 : 3; };
  const auto could_be_channels = [](int64_t size) { return size >= 1 && size <= 4; };
  if (shape.size() == 4 && !could_be_channels(shape[channel_axis()]) &&
      could_be_channels(shape[4 - channel_axis()])) {
    image.channels_first = !image.channels_first;
  }
  if (shape.size() != 4 || shape[channel_axis()] > 4) {
    throw Error(formatted("an image does not fit the shape {}", shape_text(input.info.shape)),
                "Give an .npy file.");
  }
  Tensor pixels;
  try {
    pixels = read_image_file(file);
  } catch (const Error& error) {
    throw error.in(file.string());
  }
  image.dtype = input.info.dtype;
  image.quantization = input.info.quantization;
  image.channels = std::max<int64_t>(shape[channel_axis()], 0);
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t size = shape[axis + (image.channels_first ? 2 : 1)];
    image.resize.push_back(size == kDynamic ? pixels.shape()[axis] : size);
  }
  Tensor tensor = image_to_tensor(pixels, image, notes);
  Shape batch = tensor.shape();
  batch[0] = std::max<int64_t>(shape[0], 1);
  tensor = tensor.broadcast(batch);
  notes.push_back(
      formatted("{} feeds {}: {}.", file.string(), input.name, image_story(pixels, tensor, image)));
  return lacks_batch ? tensor.reshaped({batch.begin() + 1, batch.end()}) : tensor;
}

Tensor read_array(const Path& file, const DeclaredInput& input) {
  const Shape& declared = input.info.shape;
  Tensor tensor =
      read_tensor_file(file, {input.has_dtype ? std::optional(input.info.dtype) : std::nullopt,
                              input.info.dtype, default_shape(input)});
  Shape shape = tensor.shape();
  if (!input.has_rank || fits(shape, declared)) return tensor;
  shape.insert(shape.begin(), 1);
  if (fits(shape, declared)) return tensor.reshaped(shape);
  if (declared.empty() && tensor.size() == 1) return tensor.reshaped({});
  throw Error(formatted("{} has the shape {}, but the model takes {}", file.string(),
                        to_string(tensor.shape()), shape_text(declared)),
              "Give a tensor of that shape, in the model's own layout.");
}

Tensor read_sound(const Path& file, const DeclaredInput& input, const ImageOptions& format,
                  std::vector<std::string>& notes) {
  TensorInfo info = input.info;
  if (!input.has_rank) info.shape = {1, kDynamic};
  try {
    return sound_to_tensor(read_sound_file(file), info, format.channels_first, format.rounding,
                           notes);
  } catch (const Error& error) {
    throw error.in(file.string());
  }
}

// An image completes its options.
Tensor read_fed_file(const Path& file, const DeclaredInput& input, ImageOptions& image,
                     std::vector<std::string>& notes) {
  if (is_image_file(file)) return read_image(file, input, image, notes);
  return is_sound_file(file) ? read_sound(file, input, image, notes) : read_array(file, input);
}

// They are another model's input, which may have its channels elsewhere.
Operand operand_of_reals(const Tensor& reals, const DeclaredInput& input, Rounding rounding) {
  std::vector<Tensor> forms{reals};
  if (reals.shape().size() == 4)
    forms.insert(forms.end(), {reals.transposed({0, 3, 1, 2}), reals.transposed({0, 2, 3, 1})});
  for (const Tensor& form : forms) {
    if (input.has_rank && !fits(form.shape(), input.info.shape)) continue;
    Operand operand = Operand::of(stored_values(form, input.info, rounding));
    operand.origin = Origin::given;
    return operand;
  }
  throw Error(formatted("has the shape {}, and the other model's {}", shape_text(input.info.shape),
                        to_string(reals.shape())),
              "Name another form of the same model.");
}

void try_open_sizes(DeclaredInput& input, int64_t size, std::vector<std::string>& notes) {
  if (size == 0 || !input.has_rank || default_shape(input)) return;
  input.usual_shape = input.info.shape;
  std::replace(input.usual_shape.begin() + 1, input.usual_shape.end(), kDynamic, size);
  notes.push_back(
      formatted("the layers are shown for {} as the open sizes of {}. --input-shape sets others.",
                size, input.name));
}

Operand random_operand(const DeclaredInput& input) {
  const std::optional<Shape> shape = default_shape(input);
  if (!shape) {
    throw Error(formatted("its shape, {}, comes from the data",
                          input.has_rank ? shape_text(input.info.shape) : "not stated"),
                "Give it with --input, or its sizes with --input-shape.");
  }
  element_count(*shape);  // throws past the limits
  Operand operand;
  operand.origin = Origin::random;
  operand.info = {input.info.dtype, *shape, {}};
  operand.order = plain_order(shape->size());
  return operand;
}

}  // namespace

std::string shape_text(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const int64_t size : shape) sizes.push_back(size == kDynamic ? "?" : std::to_string(size));
  return "[" + join(sizes, ",") + "]";
}

bool fits(const Shape& shape, const Shape& declared) {
  return std::ranges::equal(shape, declared, [](int64_t size, int64_t wanted) {
    return wanted == kDynamic || wanted == size;
  });
}

FedInputs feed_inputs(std::vector<DeclaredInput> inputs, const ModelOptions& options,
                      bool channels_first, Rounding rounding) {
  ImageOptions image;
  image.rounding = rounding;
  image.channels_first = channels_first;
  image.bgr = options.bgr;
  image.mean = options.mean;
  image.deviation = options.deviation;
  fix_shapes(inputs, options.input_shapes);
  const std::vector<Path> files = assign_files(inputs, options.inputs);
  FedInputs fed;
  bool has_image = false;
  for (size_t index = 0; index < inputs.size(); ++index) {
    DeclaredInput& input = inputs[index];
    const Path& file = files[index];
    if (!input.is_needed) {
      if (file.empty()) continue;
      fed.notes.push_back(
          formatted("no output depends on {}, so {} is not read.", input.name, file.string()));
      continue;
    }
    Operand operand;
    try {
      if (fed.operands.size() < options.real_inputs.size()) {
        operand = operand_of_reals(options.real_inputs[fed.operands.size()], input, rounding);
        has_image = true;  // the other model has had the flags
      } else if (file.empty()) {
        try_open_sizes(input, options.open_size, fed.notes);
        operand = random_operand(input);
        fed.notes.push_back(formatted("no --input feeds {}, so it gets random data.", input.name));
      } else {
        const bool is_image = is_image_file(file);
        has_image = has_image || is_image;
        ImageOptions used = image;
        operand = Operand::of(read_fed_file(file, input, used, fed.notes));
        if (is_image && fed.operands.empty()) fed.picture = {file, used};
        operand.origin = Origin::given;
        fed.files.push_back(file);
        if (file == options.open_file && std::ranges::count(files, file) == 1) {
          fed.open = {fed.operands.size(),
                      [input, image](const Path& other, std::vector<std::string>& notes) {
                        ImageOptions own = image;
                        return read_fed_file(other, input, own, notes);
                      }};
          operand.origin = Origin::random;
          operand.data = {};
        }
      }
    } catch (const Error& error) {
      throw error.in(formatted("input \"{}\"", input.name));
    }
    operand.name = input.name;
    operand.index = fed.operands.size();
    operand.info.quantization = input.info.quantization;
    fed.operands.push_back(operand);
  }
  if (options.has_image_flags() && !has_image) {
    throw Error("--mean, --std and --bgr are for images", "Give one with --input, or remove them.");
  }
  return fed;
}

}  // namespace convrun
