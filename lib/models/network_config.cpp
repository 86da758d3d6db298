#include "models/network_config.h"

#include <nlohmann/json.hpp>

#include "config/key_writer.h"

namespace convrun {
namespace {

Json config_without_inputs(const ModelLayer& layer, HeldTensors& files) {
  const Request& request = layer.request;
  Json config{{"name", layer.name}, {"op", layer.op.name}};
  KeyWriter keys(config, layer.name, files);
  if (!layer.tensor.empty()) keys.text("comment", "Gives the model's " + printable(layer.tensor));
  keys.text("rounding", kRoundingNames.of(request.rounding));
  if (request.channels_first) keys.text("layout", "nchw");
  if (request.output_dtype) keys.text("output.dtype", name_of(*request.output_dtype));
  keys.quantization("output",
                    {request.output_scale.value_or(0), request.output_zero_point.value_or(0)});
  if (layer.op.write) layer.op.write(keys);
  return config;
}

Json input_config(const Network& network, const ModelLayer& layer, size_t place,
                  HeldTensors& files) {
  const Operand& operand = layer.inputs[place];
  const TensorInfo& info = operand.info;
  Json config;
  if (operand.origin == Origin::layer) {
    config["from"] = network.layers[operand.index].name;
  } else if (operand.origin == Origin::random) {
    config = {{"shape", info.shape}, {"dtype", name_of(info.dtype)}, {"seed", operand.seed()}};
  } else {
    const std::string path =
        tensor_path(operand.is_constant() ? formatted("{}.constant{}", layer.name, place)
                                          : formatted("input{}", operand.index));
    config["file"] = path;
    files.emplace(path, operand.data);
  }
  if (info.quantization.has_scale()) {
    config["scale"] = info.quantization.scale;
    config["zero_point"] = info.quantization.zero_point;
  }
  return config;
}

}  // namespace

Json layer_config(const Network& network, const ModelLayer& layer, HeldTensors& files) {
  Json config = config_without_inputs(layer, files);
  if (layer.lists_inputs()) config["inputs"] = Json::array();
  for (size_t place = 0; place < layer.inputs.size(); ++place) {
    input_in(config, place) = input_config(network, layer, place, files);
  }
  return config;
}

Json& input_in(Json& config, size_t place) {
  return config.contains("inputs") ? config["inputs"][place] : config["input"];
}

void add_as_config(Batch& batch, const Path& path, const Network& network,
                   const ConfigChanges& changes) {
  const auto files = std::make_shared<HeldTensors>();
  Json document;
  for (const ModelLayer& layer : network.layers) {
    document["layers"].push_back(layer_config(network, layer, *files));
  }
  add_document(batch, path, document, {changes.settings, changes.sweep, {}}, files);
}

Error with_stated_value(const Error& error, const ModelLayer& layer) {
  HeldTensors files;
  const Json config = config_without_inputs(layer, files);
  return Field(config).fill_in_value(error);
}

}  // namespace convrun
