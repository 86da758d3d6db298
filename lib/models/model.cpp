#include <algorithm>

#include "models/network.h"
#include "models/network_config.h"

namespace convrun {
namespace {

// --rounding is a setting too, but the importers have followed it already.
bool changes_anything(const ConfigChanges& changes, const ModelOptions& options) {
  const auto is_followed = [&](const Setting& setting) {
    return options.rounding && setting.key == "rounding" &&
           setting.value == kRoundingNames.of(*options.rounding);
  };
  return !std::ranges::all_of(changes.settings, is_followed) || !changes.sweep.front().empty();
}

void add_layers(Batch& batch, const Path& path, const Network& network) {
  const size_t first = batch.size();
  for (const ModelLayer& layer : network.layers) {
    Entry& entry = batch.emplace_back();
    entry.name = layer.name;
    entry.op = layer.op.name;
    entry.source = path.string();
    entry.files.sources = {path};
    for (const Operand& input : layer.inputs) {
      if (input.origin == Origin::layer) entry.producers.push_back(first + input.index);
    }
    entry.load = [layer, source = entry.source](const std::vector<TensorInfo>& produced) {
      try {
        return layer.load(produced);
      } catch (const Error& error) {
        throw error.in(source + ", layer " + layer.name);
      }
    };
  }
}

// A config cannot say which of its files are the model's constants.
void keep_constants(Entry& entry, const ModelLayer& layer) {
  entry.load = [load = entry.load, inputs = layer.inputs](const std::vector<TensorInfo>& produced) {
    LoadedLayer loaded = load(produced);
    for (size_t i = 0; i < std::min(inputs.size(), loaded.operands.size()); ++i) {
      loaded.constants[i] = loaded.operands[i] && inputs[i].is_constant();
    }
    return loaded;
  };
}

OpenInput open_input_of(const Network& network, size_t first) {
  OpenInput open{network.open->read, {}};
  for (size_t layer = 0; layer < network.layers.size(); ++layer) {
    const std::vector<Operand>& inputs = network.layers[layer].inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].origin == Origin::random && inputs[i].index == network.open->index)
        open.readers.push_back({first + layer, i});
    }
  }
  return open;
}

}  // namespace

bool is_model_file(const Path& path) {
  return extension_of(path) == ".tflite" || extension_of(path) == ".onnx";
}

Network read_model(const Path& path, const ModelOptions& options) {
  if (!is_model_file(path)) throw Error("is not a model", "Name a .tflite or .onnx file.");
  Network network =
      extension_of(path) == ".onnx" ? read_onnx(path, options) : read_tflite(path, options);
  network.files_read.push_back(path);
  return network;
}

std::vector<std::string> add_model(Batch& batch, const Path& path, const ModelOptions& options,
                                   const ConfigChanges& changes, OpenInput* open) {
  Network network;
  try {
    network = read_model(path, options);
  } catch (const std::exception&) {
    add_unreadable(batch, path, current_error());
    return {};
  }
  const size_t first = batch.size();
  const bool is_changed = changes_anything(changes, options);
  if (is_changed) {
    add_as_config(batch, path, network, changes);
  } else {
    add_layers(batch, path, network);
  }

  // A sweep adds several copies of the layers.
  for (size_t position = first; position < batch.size(); ++position) {
    const size_t index = (position - first) % network.layers.size();
    const ModelLayer& layer = network.layers[index];
    Entry& entry = batch[position];
    entry.in_model = true;
    entry.tensor = layer.tensor;
    entry.file_order = layer.file_order;
    entry.alias = layer.alias;
    entry.output_place = layer.output_place;
    entry.is_result = layer.output_place == 0;
    entry.follows_skip = std::ranges::any_of(layer.inputs, &Operand::is_guess);
    entry.is_output = layer.is_output;
    if (is_changed) keep_constants(entry, layer);
  }
  std::ranges::copy(network.files_read, std::back_inserter(batch[first].files.sources));
  if (open != nullptr && network.open) *open = open_input_of(network, first);
  return network.notes;
}

}  // namespace convrun
