#pragma once

// Short ways to state tensors, layers and what is expected of them.

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "config/batch.h"
#include "core/tensor.h"

namespace convrun::test {

using Numbers = std::vector<double>;

Tensor tensor_of(DType dtype, const Shape& shape, const Numbers& values);
Numbers numbers_of(const Tensor& tensor);

// `keys` are those of a one-layer config, without its braces. Its files are in `folder`.
LoadedLayer load_layer(const std::string& keys, const std::filesystem::path& folder = {});
// The reference's output for such a layer.
Tensor compute(const std::string& keys, const std::filesystem::path& folder = {});
inline Numbers outputs_of(const std::string& keys) { return numbers_of(compute(keys)); }

// The message of the Error that the action throws, or "no error".
std::string error_of(const std::function<void()>& action);

// Equal to any text that has this part, so that a failed check shows the text.
struct Containing {
  std::string part;

  friend bool operator==(const std::string& text, const Containing& wanted) {
    return text.find(wanted.part) != std::string::npos;
  }
  friend std::ostream& operator<<(std::ostream& stream, const Containing& wanted) {
    return stream << "text containing \"" << wanted.part << '"';
  }
};

int64_t occurrences(std::string_view text, std::string_view part);

}  // namespace convrun::test
