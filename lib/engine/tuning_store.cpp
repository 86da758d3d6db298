#include "engine/tuning_store.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/field.h"
#include "io/cache_folder.h"

namespace convrun {
namespace {

constexpr int kTuningVersion = 1;

std::string describe(const Convolution& conv) {
  std::string text =
      formatted("{} {}{} groups={} {} {}",
                conv.kind == ConvolutionKind::transposed ? "transposed" : "convolution",
                name_of(conv.weights.dtype()), to_string(conv.weights.shape()), conv.groups,
                kFunctionNames.of(conv.activation.function), kMathNames.of(conv.math));
  for (const Axis& axis : conv.axes)
    text += formatted(" s{}d{}p{}", axis.stride, axis.dilation, axis.pad);
  return text;
}

}  // namespace

std::string tuning_signature(const Layer& layer) {
  std::string text;
  for (const TensorInfo& input : layer.inputs) text += to_string(input) + " ";
  text += formatted("-> {} channel_axis={}", to_string(layer.output), layer.channel_axis);
  if (const Convolution* conv = layer.convolution()) return text + " " + describe(*conv);
  const auto* activation = std::get_if<Activation>(&layer.operation);
  return activation == nullptr ? text
                               : formatted("{} {}", text, kFunctionNames.of(activation->function));
}

TuningStore::TuningStore(const Path& cache, DeviceInfo device)
    : folder_(cache.empty() ? cache : cache / "tuning"), device_(std::move(device)) {}

Path TuningStore::path_of(const Layer& layer) const {
  return folder_ / (cache_stem(formatted("{}\n{}\n{}", device_.name, device_.driver,
                                         tuning_signature(layer))) +
                    ".json");
}

std::optional<Choice> TuningStore::find(const Layer& layer) const {
  std::error_code code;
  if (folder_.empty() || !std::filesystem::is_regular_file(path_of(layer), code))
    return std::nullopt;
  try {
    const Json document = read_json_file(path_of(layer));
    const Field entry(document);
    if (entry["format_version"].int32() != kTuningVersion ||
        entry["device"].text() != device_.name || entry["driver"].text() != device_.driver ||
        entry["layer"].text() != tuning_signature(layer)) {
      return std::nullopt;
    }
    const std::string kernel = entry["kernel"].text();
    check_kernel_request(kernel);
    const Variant* variant = choose_kernels(layer, device_, kernel).front().variant;
    for (const Tuning& tuning : variant->candidates(layer, device_)) {
      if (to_string(tuning) == entry["tuning"].text())
        return Choice{variant, tuning, "the fastest that tune found"};
    }
  } catch (const Error&) {
    // A damaged or outdated entry costs only the tuning.
  }
  return std::nullopt;
}

Path TuningStore::save(const Layer& layer, const Choice& choice, double microseconds) const {
  if (folder_.empty())
    throw Error("there is no folder for tuning results", "Set CONVRUN_CACHE_DIR.");
  const Json entry{{"format_version", kTuningVersion}, {"device", device_.name},
                   {"driver", device_.driver},         {"layer", tuning_signature(layer)},
                   {"kernel", choice.variant->name()}, {"tuning", to_string(choice.tuning)},
                   {"time_us", microseconds}};
  create_folder(folder_);
  write_file(path_of(layer), entry.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  return path_of(layer);
}

}  // namespace convrun
