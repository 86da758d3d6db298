#include "models/network.h"

#include "config/layer_reader.h"

namespace convrun {

Json Network::input_config(const ModelLayer& layer, size_t input) const {
  const Operand& operand = layer.inputs[input];
  const TensorInfo& info = operand.info;
  Json config;
  if (operand.origin == Origin::layer) {
    config["from"] = layers[operand.index].name;
  } else if (operand.origin == Origin::random) {
    config = {{"shape", info.shape}, {"dtype", name_of(info.dtype)}, {"seed", operand.seed()}};
  } else {
    config["file"] = layer.files[input];
  }
  if (info.quantization.has_scale()) {
    config["scale"] = info.quantization.scale;
    config["zero_point"] = info.quantization.zero_point;
  }
  return config;
}

Json Network::config_with(const ModelLayer& layer, const Json& inputs) {
  Json config = layer.keys;
  config["name"] = layer.name;
  if (!layer.tensor.empty()) config["comment"] = "Gives the model's " + printable(layer.tensor);
  if (inputs.size() > 1 || config["op"] == "concat") {
    config["inputs"] = inputs;
  } else {
    config["input"] = inputs.front();
  }
  return config;
}

Json Network::config(const ModelLayer& layer) const {
  Json inputs;
  for (size_t i = 0; i < layer.inputs.size(); ++i) inputs.push_back(input_config(layer, i));
  return config_with(layer, inputs);
}

LoadedLayer Network::load(const ModelLayer& layer) const {
  Json inputs;
  std::vector<TensorInfo> produced;
  for (size_t i = 0; i < layer.inputs.size(); ++i) {
    // Random data is not worth making here, so it passes for another layer's output.
    const bool is_held = layer.inputs[i].is_known();
    inputs.push_back(is_held ? input_config(layer, i) : Json::object());
    if (!is_held) produced.push_back(layer.inputs[i].info);
  }
  const Json config = config_with(layer, inputs);
  return LayerReader(Field(config), {}, produced, &tensors).read();
}

}  // namespace convrun
