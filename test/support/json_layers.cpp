#include "support/json_layers.h"

#include <nlohmann/json.hpp>

#include "config/layer_reader.h"

namespace convrun::test {

Trial json_trial(const std::string& config) {
  const Json layer = parse_json(config);
  const Step step = LayerReader(Field(layer), {}, {}).read();
  return {config, step.layer, step.operands};
}

}  // namespace convrun::test
