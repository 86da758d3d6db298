#include <algorithm>

#include "models/network.h"

namespace convrun {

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
                                   const ConfigChanges& changes) {
  Network network;
  try {
    network = read_model(path, options);
  } catch (const std::exception&) {
    add_unreadable(batch, path, current_error());
    return {};
  }
  Json document;
  for (const ModelLayer& layer : network.layers)
    document["layers"].push_back(network.config(layer));
  const size_t first = batch.size();
  add_document(batch, path, document, {changes.settings, changes.sweep, {}},
               std::make_shared<const HeldTensors>(std::move(network.tensors)));

  // A sweep adds several copies of the layers.
  for (size_t position = first; position < batch.size(); ++position) {
    const size_t index = (position - first) % network.layers.size();
    Entry& entry = batch[position];
    entry.in_model = true;
    entry.tensor = network.layers[index].tensor;
    entry.file_order = network.layers[index].file_order;
    entry.is_result = index == network.result;
  }
  std::ranges::copy(network.files_read, std::back_inserter(batch[first].files.sources));
  return network.notes;
}

}  // namespace convrun
