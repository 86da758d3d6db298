#pragma once

#include <array>
#include <string>
#include <vector>

#include "config/json_document.h"
#include "config/tensor_reader.h"

namespace convrun {

// Where `import` puts a tensor.
inline std::string tensor_path(const std::string& stem) { return "tensors/" + stem + ".npy"; }

// One layer's JSON while its op writes it. Keys are dotted, as in "weights.scale".
class KeyWriter {
 public:
  // `files` gets the layer's tensors, under paths that start with its name.
  KeyWriter(Json& layer, std::string name, HeldTensors& files)
      : layer_(layer), name_(std::move(name)), files_(files) {}

  void flag(const std::string& key, bool value);
  void integer(const std::string& key, int64_t value);
  void real(const std::string& key, double value);
  void text(const std::string& key, std::string_view value);
  void integers(const std::string& key, const std::vector<int64_t>& values);
  void reals(const std::string& key, const std::vector<double>& values);
  void pairs(const std::string& key, const std::vector<std::array<int64_t, 2>>& values);
  // The key gets the path of the tensor's file.
  void tensor(const std::string& key, const Tensor& value);
  // The `scale` and `zero_point` under a key, if it has a scale.
  void quantization(const std::string& key, Quantization value);

 private:
  Json& at(const std::string& key);

  Json& layer_;
  std::string name_;
  HeldTensors& files_;
};

}  // namespace convrun
