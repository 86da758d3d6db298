#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace convrun {

// An input of a batch whose values nothing has been built on, so that any file may feed it.
struct OpenInput {
  struct Reader {
    size_t place = 0;  // in the batch
    size_t operand = 0;
  };

  // Adds what the user should know of the file. It is null where the batch has no such input.
  std::function<Tensor(const std::filesystem::path&, std::vector<std::string>& notes)> read;
  std::vector<Reader> readers;
};

}  // namespace convrun
