// What `convrun import` writes.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/key_writer.h"
#include "io/file_claims.h"
#include "io/staged_folder.h"
#include "io/tensor_file.h"
#include "models/multipliers.h"
#include "models/network_config.h"
#include "ops/reference.h"

namespace convrun {
namespace {

// A key to a line, the most telling ones first.
std::string layer_text(const Json& layer, const std::string& indent) {
  std::vector<std::string> keys{"version", "name", "comment", "op", "input", "inputs"};
  for (const auto& item : layer.items()) {
    if (std::ranges::count(keys, item.key()) == 0) keys.push_back(item.key());
  }
  std::vector<std::string> lines;
  for (const std::string& key : keys) {
    if (!layer.contains(key)) continue;
    lines.push_back(formatted("{}  \"{}\": {}", indent, key, layer[key].dump()));
  }
  return formatted("{0}{{\n{1}\n{0}}}", indent, join(lines, ",\n"));
}

bool is_first_input(const Operand& operand) {
  return operand.index == 0 &&
         (operand.origin == Origin::given || operand.origin == Origin::random);
}

std::string picture_path(const FedPicture& picture) {
  return "tensors/input0" + extension_of(picture.file);
}

// The keys that make any picture the input that this one became.
void read_as_picture(const FedPicture& picture, Json& input) {
  const ImageOptions& options = picture.options;
  input.update({{"file", picture_path(picture)},
                {"dtype", name_of(options.dtype)},
                {"resize", options.resize}});
  if (options.channels != 0) input["channels"] = options.channels;
  if (!options.mean.empty()) input["mean"] = options.mean;
  if (!options.deviation.empty()) input["std"] = options.deviation;
  if (options.bgr) input["bgr"] = true;
}

// A layer that gives the model's input, of this shape.
Json entry_layer(const Network& network, const Json& input, const Shape& shape) {
  Json entry{{"name", "input"}, {"op", "reshape"}, {"input", input}, {"shape", shape}};
  if (!network.picture) return entry;
  read_as_picture(*network.picture, entry["input"]);
  entry["rounding"] = kRoundingNames.of(network.picture->options.rounding);
  if (network.picture->options.channels_first) entry["layout"] = "nchw";
  if (shape.size() == 4 && shape.front() > 1) {
    entry.erase("shape");
    entry.update({{"op", "tile"}, {"repeats", {shape.front(), 1, 1, 1}}});
  }
  return entry;
}

// `run network.json --input` replaces only the first input of the first layer. Unless that is the
// one use of the model's input, and takes a picture as it comes, the uses go through a layer that
// this puts first.
void add_entry(const Network& network, std::vector<Json>& configs) {
  std::vector<std::pair<size_t, size_t>> uses;
  for (size_t layer = 0; layer < configs.size(); ++layer) {
    const std::vector<Operand>& inputs = network.layers[layer].inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (is_first_input(inputs[i])) uses.emplace_back(layer, i);
    }
  }
  if (uses.empty()) return;
  const auto [first_layer, first_place] = uses.front();
  const Shape& shape = network.layers[first_layer].inputs[first_place].info.shape;
  Json& first_input = input_in(configs[first_layer], first_place);
  if (uses == std::vector<std::pair<size_t, size_t>>{{0, 0}}) {
    if (!network.picture) return;
    if (shape.size() == 4 && shape.front() == 1 &&
        network.picture->options.channels_first == network.layers.front().request.channels_first) {
      return read_as_picture(*network.picture, first_input);
    }
  }
  const Json entry = entry_layer(network, first_input, shape);
  for (const auto& [layer, place] : uses) {
    Json& input = input_in(configs[layer], place);
    for (const char* key : {"file", "shape", "dtype", "seed"}) input.erase(key);
    input["from"] = "input";
  }
  configs.insert(configs.begin(), entry);
}

std::string network_text(const Network& network, std::vector<Json> configs) {
  add_entry(network, configs);
  // -o writes a config's last layer, which is to give the model's first output.
  const auto result = std::ranges::find_if(
      network.layers, [](const ModelLayer& layer) { return layer.output_place == 0; });
  if (result < network.layers.end() - 1) {
    configs.push_back({{"name", "output"},
                       {"op", "reshape"},
                       {"input", {{"from", result->name}}},
                       {"shape", result->make().output.shape}});
  }
  std::vector<std::string> layers;
  layers.reserve(configs.size());
  for (const Json& config : configs) layers.push_back(layer_text(config, "    "));
  return formatted("{{\n  \"version\": {},\n  \"layers\": [\n{}\n  ]\n}}\n", kConfigVersion,
                   join(layers, ",\n"));
}

// From layers/, the paths go up a folder first.
void rebase_paths(Json& config) {
  const Json leaves = config.flatten();
  for (const auto& leaf : leaves.items()) {
    if (!leaf.value().is_string()) continue;
    const auto& text = leaf.value().get_ref<const std::string&>();
    if (text.starts_with("tensors/")) config[Json::json_pointer(leaf.key())] = "../" + text;
  }
}

class Writer {
 public:
  Writer(const Network& network, Path folder, bool with_goldens)
      : network_(network),
        folder_(std::move(folder)),
        with_goldens_(with_goldens),
        outputs_(network.layers.size()),
        uses_left_(network.layers.size()) {
    for (const ModelLayer& layer : network.layers) {
      configs_.push_back(layer_config(network, layer, tensors_));
      for (const Operand& input : layer.inputs) {
        if (input.origin == Origin::layer) ++uses_left_[input.index];
      }
    }
  }

  ImportSummary write() {
    check_destinations();
    StagedFolder files(folder_);
    for (const auto& [path, tensor] : tensors_) write_tensor_file(files.stage(path), tensor);
    if (const auto& picture = network_.picture) {
      write_file(files.stage(picture_path(*picture)), {InputFile(picture->file).read(UINT64_MAX)});
    }
    std::string multipliers;
    for (size_t index = 0; index < network_.layers.size(); ++index) {
      const ModelLayer& layer = network_.layers[index];
      const Layer validated = layer.make();
      multipliers += multiplier_rows(layer.name, validated);
      if (with_goldens_)
        write_tensor_file(files.stage(golden_path(layer)), golden_of(index, validated));
      write_file(files.stage(config_path(layer)), layer_text(config_alone(index), "") + "\n");
    }
    write_file(files.stage("multipliers.csv"), std::string(kMultiplierHeading) + multipliers);
    write_file(files.stage("network.json"), network_text(network_, configs_));
    files.commit();

    ImportSummary summary{std::ssize(network_.layers), with_goldens_, !multipliers.empty(),
                          network_.notes};
    const auto others =
        std::ssize(list_folder(folder_ / "layers", {".json"})) - std::ssize(network_.layers);
    if (others > 0) {
      summary.notes.push_back(formatted("warning: {} also holds {} from before, not of this model.",
                                        (folder_ / "layers").string(), counted(others, "config")));
    }
    return summary;
  }

 private:
  static std::string config_path(const ModelLayer& layer) {
    return "layers/" + layer.name + ".json";
  }
  static std::string golden_path(const ModelLayer& layer) {
    return tensor_path(layer.name + ".output");
  }

  void check_destinations() const {
    FileClaims claims;
    for (const Path& input : network_.files_read) claims.will_read(input);
    const auto claim = [&claims](const Path& path) { claims.claim(path, "the import"); };
    claim(folder_ / "network.json");
    claim(folder_ / "multipliers.csv");
    if (network_.picture) claim(folder_ / picture_path(*network_.picture));
    for (const auto& entry : tensors_) claim(folder_ / entry.first);
    for (const ModelLayer& layer : network_.layers) {
      claim(folder_ / config_path(layer));
      claim(folder_ / golden_path(layer));
    }
  }

  Tensor golden_of(size_t index, const Layer& validated) {
    const ModelLayer& layer = network_.layers[index];
    std::vector<Tensor> inputs;
    for (const Operand& input : layer.inputs) {
      if (input.origin == Origin::layer) {
        inputs.push_back(outputs_[input.index]);
        if (--uses_left_[input.index] == 0) outputs_[input.index] = {};
      } else {
        inputs.push_back(input.fed());
      }
    }
    Tensor output = run_reference(validated, inputs);
    if (uses_left_[index] > 0) outputs_[index] = output;
    return output;
  }

  // An earlier layer's output becomes its golden, or else random data.
  [[nodiscard]] Json config_alone(size_t index) const {
    const ModelLayer& layer = network_.layers[index];
    Json config = configs_[index];
    for (size_t i = 0; i < layer.inputs.size(); ++i) {
      const Operand& operand = layer.inputs[i];
      Json& input = input_in(config, i);
      if (input.erase("from") > 0) {
        input.update(with_goldens_ ? Json{{"file", golden_path(network_.layers[operand.index])}}
                                   : Json{{"shape", operand.info.shape},
                                          {"dtype", name_of(operand.info.dtype)}});
      }
    }
    config["version"] = kConfigVersion;
    if (with_goldens_) config["expect"] = golden_path(layer);
    rebase_paths(config);
    return config;
  }

  const Network& network_;
  Path folder_;
  bool with_goldens_;
  std::vector<Json> configs_;
  HeldTensors tensors_;
  std::vector<Tensor> outputs_;
  std::vector<int> uses_left_;
};

}  // namespace

ImportSummary import_model(const Path& path, const ModelOptions& options, const Path& folder) {
  Network network;
  try {
    network = read_model(path, options);
  } catch (const Error& error) {
    throw error.in(path.string());
  }
  return Writer(network, folder, !options.inputs.empty()).write();
}

}  // namespace convrun
