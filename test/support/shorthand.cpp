#include "support/shorthand.h"

#include <nlohmann/json.hpp>

#include "config/config_batch.h"
#include "ops/reference.h"

namespace convrun::test {

Tensor tensor_of(DType dtype, const Shape& shape, const Numbers& values) {
  Tensor tensor(dtype, {std::ssize(values)});
  for (int64_t i = 0; i < tensor.size(); ++i) set_checked(tensor, i, values[i], true);
  return tensor.reshaped(shape);
}

Numbers numbers_of(const Tensor& tensor) {
  Numbers values(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) values[i] = tensor.at(i);
  return values;
}

LoadedLayer load_layer(const std::string& keys, const std::filesystem::path& folder) {
  Batch batch;
  add_document(batch, folder / "layer.json", parse_json("{" + keys + "}"), {}, nullptr);
  return batch.front().load({});
}

Tensor compute(const std::string& keys, const std::filesystem::path& folder) {
  const LoadedLayer loaded = load_layer(keys, folder);
  return run_reference(loaded.layer, loaded.inputs());
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

int64_t occurrences(std::string_view text, std::string_view part) {
  int64_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

}  // namespace convrun::test
