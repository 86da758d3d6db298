#pragma once

// The part of a model between the tensors that --input feeds and those where --until stops.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "models/model.h"

namespace convrun {

// A model's graph, with a key of the importer's own for each tensor.
struct ModelOutline {
  struct Operator {
    size_t index = 0;  // as in its layers' names
    std::vector<std::string> inputs, outputs;
  };
  std::vector<Operator> operators;
  std::vector<std::string> inputs, outputs;
  std::map<std::string, std::string> keys;  // by the names that the user may give
};

struct ModelPart {
  // An output. For a layer's name it is that layer, which comes of the operator of this tensor.
  struct End {
    std::string key;
    std::string layer = {};
  };
  std::vector<End> ends;
  std::map<std::string, std::string> inner_inputs;  // their keys, by the names that were given
  std::vector<bool> needs_operator;                 // in the outline's order
  std::set<std::string> needed_tensors;
  bool is_cut = false;
};

ModelPart choose_part(const ModelOutline& outline, const ModelOptions& options);

}  // namespace convrun
