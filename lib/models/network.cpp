#include "models/network.h"

#include "models/network_config.h"
#include "ops/validation.h"

namespace convrun {
namespace {

std::string input_key(const ModelLayer& layer, size_t place) {
  return layer.lists_inputs() ? formatted("inputs[{}]", place) : "input";
}

}  // namespace

Layer ModelLayer::make(const std::vector<TensorInfo>& produced) const {
  try {
    std::vector<TensorInfo> infos;
    auto next = produced.begin();
    for (const Operand& input : inputs) {
      const bool is_produced = input.origin == Origin::layer && next != produced.end();
      TensorInfo info = is_produced ? *next++ : input.info;
      // A model may read a layer's stored values with a scale of its own.
      if (const Quantization own = input.info.quantization; own.has_scale()) {
        info.quantization = {checked_scale(own.scale, input_key(*this, infos.size()) + ".scale"),
                             own.zero_point};
      }
      infos.push_back(info);
    }
    if (request.output_scale) checked_scale(*request.output_scale, "output.scale");
    Request whole = request;
    whole.input = infos.front();
    whole.partners.assign(infos.begin() + 1, infos.end());
    return op.make(whole);
  } catch (const Error& error) {
    throw with_stated_value(error, *this);
  }
}

LoadedLayer ModelLayer::load(const std::vector<TensorInfo>& produced) const {
  LoadedLayer loaded;
  loaded.layer = make(produced);
  for (const Operand& input : inputs) {
    if (input.origin == Origin::random) {
      loaded.random_tensors.push_back(input_key(*this, loaded.operands.size()));
    }
    loaded.operands.emplace_back();
    if (input.origin != Origin::layer) loaded.operands.back() = [input] { return input.fed(); };
    loaded.constants.push_back(input.is_constant());
  }
  if (const std::string text = op.warning ? op.warning(loaded.layer) : ""; !text.empty()) {
    loaded.notes.push_back(text);
  }
  return loaded;
}

}  // namespace convrun
