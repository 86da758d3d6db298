#include "fuzz/targets.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/random.h"
#include "io/exif.h"
#include "io/image_format.h"
#include "io/labels.h"
#include "io/png_chunks.h"
#include "io/pnm.h"
#include "io/tensor_file.h"
#include "models/multipliers.h"
#include "models/network_config.h"
#include "ops/reference.h"
#include "runtime/kernel_choice.h"
#include "support/made_up.h"
#include "support/program.h"

namespace convrun::test {
namespace {

// Alone in its folder but for x.npy, which configs and models may name.
Path saved(const std::string& name, std::string_view bytes) {
  static const Scratch scratch;
  if (!scratch.has("x.npy")) scratch.write("x.npy", random_tensor(DType::float32, {1, 3, 5, 6}, 1));
  scratch.write(name, bytes);
  return scratch / name;
}

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

// Small layers are computed too, since a reader that lets a wrong value through shows there.
void exercise(const LoadedLayer& loaded) {
  constexpr double kSmall = 5'000;
  const Layer& layer = loaded.layer;
  if (byte_count(layer) > kSmall || operation_count(layer) > 20 * kSmall) return;
  std::vector<Tensor> inputs;
  for (const TensorInfo& info : layer.inputs) {
    const auto& operand = loaded.operands[inputs.size()];
    inputs.push_back(operand ? operand() : random_tensor(info.dtype, info.shape, 1));
  }
  require(run_reference(layer, inputs).shape() == layer.output.shape, "the stated shape");
  for (const DeviceType type : {DeviceType::cpu, DeviceType::gpu}) {
    const DeviceInfo device = made_up_device(type, type == DeviceType::gpu ? 80 : 0);
    const Choice choice = choose_kernels(layer, device, "").front();
    require(!choice.variant->plan(layer, device, choice.tuning).launches.empty(), "a launch");
  }
}

void load_all(const Batch& batch, const Path& folder) {
  const auto is_elsewhere = [&](const Path& path) { return path.parent_path() != folder; };
  std::vector<TensorInfo> outputs;
  for (const Entry& entry : batch) {
    if (std::ranges::any_of(entry.files.tensors, is_elsewhere)) return;
    std::vector<TensorInfo> produced;
    for (const size_t producer : entry.producers) produced.push_back(outputs.at(producer));
    const LoadedLayer loaded = entry.load(produced);
    exercise(loaded);
    outputs.push_back(loaded.layer.output);
  }
}

void read_config(std::string_view bytes) {
  const Path path = saved("layer.json", bytes);
  Batch batch;
  add_config(batch, path, {});
  load_all(batch, path.parent_path());
}

void read_tensors(const std::string& extension, std::string_view bytes) {
  const Path file = saved("tensor" + extension, bytes);
  std::vector<Path> paths{file};
  if (is_archive(file)) {
    paths.clear();
    for (const std::string& key : keys_in(file)) paths.push_back(with_key(file, key));
  }
  // Each write copies the whole archive.
  paths.resize(std::min<size_t>(paths.size(), 3));
  for (const Path& path : paths) {
    const Tensor tensor = read_tensor_file(path, {});
    write_tensor_file(path, tensor);
    const Tensor again = read_tensor_file(path, {});
    require(again.shape() == tensor.shape(), "a shape reads back");
    for (int64_t i = 0; i < tensor.size(); ++i) {
      require(again.at(i) == tensor.at(i) || std::isnan(tensor.at(i)), "an element reads back");
    }
  }
}

void read_array(std::string_view bytes) { read_tensors(".npy", bytes); }
void read_arrays(std::string_view bytes) { read_tensors(".npz", bytes); }
void read_safetensors_file(std::string_view bytes) { read_tensors(".safetensors", bytes); }
void read_proto(std::string_view bytes) { read_tensors(".pb", bytes); }
void read_text(std::string_view bytes) { read_tensors(".csv", bytes); }

void read_label_list(std::string_view bytes) {
  const std::vector<std::string> labels = parse_labels(bytes);
  require(!labels.empty() && labels.size() <= 2 * bytes.size(), "labels in proportion to the file");
}

// All of an image but what stb_image decodes.
void read_image(std::string_view bytes) {
  const ImageFormat format = image_format_of(bytes);
  if (format == ImageFormat::pnm) decode_pnm(bytes);
  const int orientation = exif_orientation(format == ImageFormat::png ? check_png_chunks(bytes).exif
                                                                      : exif_of_jpeg(bytes));
  require(orientation >= 1 && orientation <= 8, "one of the eight orientations");
}

// Not through add_model(), which takes any exception for bad input.
void import_layers(const Path& path, std::string_view bytes) {
  ModelOptions options;
  options.skip_unsupported = bytes.size() % 2 == 0;
  if (extension_of(path) == ".onnx" && bytes.size() % 3 != 0) {
    options.inputs = {path.parent_path() / "x.npy"};
  }
  if (bytes.size() % 5 == 0) options.until = {"001_activation"};
  const Network network = read_model(path, options);
  for (const ModelLayer& layer : network.layers) {
    // Text that JSON cannot hold would fail `import` halfway.
    HeldTensors files;
    require(!layer_config(network, layer, files).dump().empty(), "a config");
    multiplier_rows(layer.name, layer.make());
  }
}

void read_tflite_model(std::string_view bytes) {
  import_layers(saved("model.tflite", bytes), bytes);
}
void read_onnx_model(std::string_view bytes) { import_layers(saved("model.onnx", bytes), bytes); }

}  // namespace

const Names<FuzzTarget>& fuzz_targets() {
  static const Names<FuzzTarget> targets{
      {"config", read_config},   {"npy", read_array},
      {"npz", read_arrays},      {"safetensors", read_safetensors_file},
      {"pb", read_proto},        {"text", read_text},
      {"image", read_image},     {"tflite", read_tflite_model},
      {"onnx", read_onnx_model}, {"labels", read_label_list}};
  return targets;
}

bool may_be_large(FuzzTarget target) {
  return target == read_config || target == read_tflite_model || target == read_onnx_model;
}

}  // namespace convrun::test
