#pragma once

// Which tensors of two forms of a model stand for the same thing.

#include <optional>
#include <vector>

#include "harness/selection.h"

namespace convrun {

struct Counterpart {
  size_t place = 0;  // in the other batch
  bool by_name = false;
  bool in_file_order = true;  // else their shapes agree only as they are stored
};

// By place. Equal names and shapes make a pair. Other layers pair if they do the same work on
// tensors that are paired, or are as many on both sides as do that work at all.
std::vector<std::optional<Counterpart>> pair_tensors(const Batch& own, const Batch& other);

}  // namespace convrun
