#pragma once

// Which of a batch's layers make up networks, and which of their tensors must exist.

#include <string>
#include <vector>

#include "harness/selection.h"

namespace convrun {

// A model, or two or more layers of a config that tensors join.
struct NetworkOutline {
  std::string name;
  std::vector<size_t> places;  // of its layers that have a part, in order
};

std::vector<NetworkOutline> find_networks(const Batch& batch, const std::vector<Part>& parts);

// By place: the selected layers that are outputs, or that no selected layer reads. Of a whole
// model, only its outputs.
std::vector<bool> find_ends(const Batch& batch, const std::vector<Part>& parts);

}  // namespace convrun
