#pragma once

#include <functional>
#include <string>

#include "ops/request.h"

namespace convrun {

class KeyWriter;
class LayerReader;

// An op with its parameters, as an importer states it. Each op's `keys` file has the function that
// makes one, beside the function that reads the same keys from a config.
struct Op {
  std::string name;
  std::function<Layer(const Request&)> make;
  // The keys that are the op's own. Null if it has none.
  std::function<void(KeyWriter&)> write = {};
  // What the user should know of a layer that it made, if anything. May be null.
  std::function<std::string(const Layer&)> warning = {};
};

using OpReader = Layer (*)(LayerReader&);

// Every op of a config.
const Names<OpReader>& op_readers();

}  // namespace convrun
