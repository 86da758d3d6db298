#include "support/model_run.h"

#include "models/model.h"
#include "ops/reference.h"
#include "support/catch.h"
#include "support/program.h"

namespace convrun::test {
namespace {

ModelRun run_entries(const Batch& batch) {
  ModelRun run;
  std::vector<Tensor> outputs;
  std::vector<TensorInfo> infos;
  for (const Entry& entry : batch) {
    std::vector<TensorInfo> produced;
    for (const size_t producer : entry.producers) produced.push_back(infos[producer]);
    const LoadedLayer loaded = entry.load(produced);
    std::vector<Tensor> inputs;
    auto producer = entry.producers.begin();
    for (const auto& operand : loaded.operands)
      inputs.push_back(operand ? operand() : outputs[*producer++]);
    outputs.push_back(run_reference(loaded.layer, inputs));
    infos.push_back(loaded.layer.output);
    if (entry.is_result) run.output = outputs.back();
    run.layers += (run.layers.empty() ? "" : " ") + entry.name;
  }
  return run;
}

}  // namespace

ModelRun run_model(const std::string& extension, const std::string& bytes, const Tensor& input) {
  const Scratch scratch;
  scratch.write("m" + extension, bytes);
  scratch.write("x.npy", input);
  ModelOptions options;
  options.inputs = {scratch / "x.npy"};
  Batch direct;
  Batch written;
  add_model(direct, scratch / ("m" + extension), options, {});
  add_model(written, scratch / ("m" + extension), options, {{{"comment", "changed"}}, {{}}, {}});
  ModelRun run = run_entries(direct);
  CHECK(run_entries(written).numbers() == run.numbers());
  return run;
}

}  // namespace convrun::test
