#pragma once

// A scratch folder with two small configs.

#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {

inline const std::string kRelu = R"({"op": "activation", "activation": "relu", "input": "x.npy"})";
inline const std::string kChain = R"({"layers": [
    {"name": "a", "op": "activation", "activation": "relu", "input": "x.npy"},
    {"name": "b", "op": "activation", "activation": "square"},
    {"name": "c", "op": "activation", "activation": "abs", "input": {"from": "a"}}]})";

inline Tensor floats(const Numbers& values) {
  return tensor_of(DType::float32, {std::ssize(values)}, values);
}

// Has relu.json and chain.json, which read x.npy.
struct Project : Scratch {
  Project() {
    write("x.npy", floats({-1, 2, 3}));
    write("relu.json", kRelu);
    write("chain.json", kChain);
  }
  [[nodiscard]] Numbers numbers(const Path& name) const { return numbers_of(tensor(name)); }
};

}  // namespace convrun::test
