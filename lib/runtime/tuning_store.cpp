#include "runtime/tuning_store.h"

#include <algorithm>
#include <charconv>
#include <cmath>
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

Tuning parse_tuning(const std::string& text) {
  Tuning tuning;
  if (text.empty()) return tuning;
  for (const std::string& setting : split(text, ' ')) {
    const size_t equals = setting.find('=');
    const char* end = setting.data() + setting.size();
    int64_t value = -1;
    if (std::from_chars(setting.data() + (equals + 1), end, value).ptr != end || value < 0)
      throw Error("is no tuning");
    tuning[setting.substr(0, equals)] = value;
  }
  return tuning;
}

// In doublings, over the parameters that both have.
double distance_between(const Tuning& stored, const Tuning& offered) {
  const auto doublings = [](int64_t value) { return std::log2(1 + static_cast<double>(value)); };
  double distance = 0;
  for (const auto& [name, value] : stored) {
    if (offered.contains(name))
      distance += std::abs(doublings(value) - doublings(offered.at(name)));
  }
  return distance;
}

Choice nearest_to(const Tuning& stored, Choice choice) {
  const auto distance = [&](const Offer& offer) { return distance_between(stored, offer.tuning); };
  const Offer& nearest = *std::ranges::min_element(choice.offers, {}, distance);
  choice.tuning = nearest.tuning;
  choice.reason = distance(nearest) == 0 ? "the fastest that tune found"
                                         : "the nearest to the fastest that tune found";
  return choice;
}

}  // namespace

std::string tuning_signature(const Layer& layer) {
  std::string text;
  for (const TensorInfo& input : layer.inputs) text += to_string(input) + " ";
  text += formatted("-> {} channel_axis={}", to_string(layer.output), layer.channel_axis);
  if (const Convolution* conv = layer.convolution())
    return text + " " + describe(*conv) + (conv->prologue ? " after a prologue" : "");
  const auto* activation =
      layer.only_step() != nullptr ? layer.only_step()->as<Activation>() : nullptr;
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

std::optional<Choice> TuningStore::find(const Layer& layer,
                                        const std::vector<Choice>& choices) const {
  std::error_code code;
  if (folder_.empty()) return std::nullopt;
  if (!std::filesystem::is_regular_file(path_of(layer), code)) {
    const Convolution* conv = layer.convolution();
    const bool is_fused = conv != nullptr && (conv->prologue || !conv->epilogue.steps.empty());
    return is_fused ? find(before_epilogue(layer), choices) : std::nullopt;
  }
  try {
    const Json document = read_json_file(path_of(layer));
    const Field entry(document);
    if (entry["format_version"].int32() != kTuningVersion ||
        entry["device"].text() != device_.name || entry["driver"].text() != device_.driver ||
        entry["layer"].text() != tuning_signature(layer)) {
      return std::nullopt;
    }
    for (const Choice& choice : choices) {
      if (choice.variant->name() == entry["kernel"].text())
        return nearest_to(parse_tuning(entry["tuning"].text()), choice);
    }
  } catch (const Error&) {
    // A damaged entry costs only the tuning.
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
