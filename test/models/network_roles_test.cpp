// Which layers are a network's outputs, and which operands are its constants.

#include "models/model.h"
#include "support/catch.h"
#include "support/onnx_writer.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

// For each layer its name, a letter for each operand (c for a constant), and ! for an output.
std::string roles_of(const Batch& batch) {
  std::vector<TensorInfo> outputs;
  std::vector<std::string> roles;
  for (const Entry& entry : batch) {
    std::vector<TensorInfo> produced;
    for (const size_t producer : entry.producers) produced.push_back(outputs[producer]);
    const LoadedLayer loaded = entry.load(produced);
    outputs.push_back(loaded.layer.output);
    std::string role = entry.name + ":";
    for (const bool is_constant : loaded.constants) role += is_constant ? 'c' : 'v';
    roles.push_back(role + (entry.is_output ? "!" : ""));
  }
  return join(roles, " ");
}

}  // namespace

TEST_CASE("a model marks its outputs and its constants", "[models]") {
  const Scratch scratch;
  scratch.write("x.npy", tensor_of(DType::float32, {2}, {1, 2}));
  scratch.write("m.onnx", OnnxWriter()
                              .input("x", {2})
                              .constant("k", tensor_of(DType::float32, {2}, {3, 4}))
                              .node("Mul", "k x", "a")
                              .node("Add", "a x", "y")
                              .node("Abs", "y", "z")
                              .node("Neg", "a", "b")
                              .node("Det", "b", "w")
                              .output("y")
                              .output("z")
                              .output("w")
                              .bytes());
  ModelOptions options;
  options.inputs = {scratch / "x.npy"};
  options.skip_unsupported = true;
  // A setting takes the model through a config.
  for (const ConfigChanges& changes : {ConfigChanges(), {{{"comment", "changed"}}, {{}}, {}}}) {
    Batch batch;
    add_model(batch, scratch / "m.onnx", options, changes);
    CHECK(roles_of(batch) == "000_mul:cv 001_add:vv! 002_activation:v! 003_activation:v!");
  }
}

TEST_CASE("a config's constants are what it gives beside an earlier layer", "[config]") {
  const Scratch scratch;
  scratch.write("x.npy", tensor_of(DType::float32, {2}, {1, 2}));
  scratch.write("n.json", R"({"layers": [
      {"name": "a", "op": "add", "inputs": [{"values": [1, 2]}, "x.npy"]},
      {"name": "b", "op": "add", "inputs": ["x.npy", {"from": "a"}]},
      {"name": "c", "op": "add", "inputs": [{"from": "b"}, {"shape": [2]}]},
      {"name": "d", "op": "add", "inputs": ["x.npy", {"values": 1}]}]})");
  Batch batch;
  add_config(batch, scratch / "n.json", {});
  CHECK(roles_of(batch) == "a:vv b:cv c:vv d:vc");
}

}  // namespace convrun::test
