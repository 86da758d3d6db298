// A 1x1 convolution within the depthwise one after it. Without an NVIDIA GPU, Oclgrind runs the
// kernel's plain form.

#include "graph/passes.h"
#include "harness/selftest/fused_trials.h"
#include "runtime/linking.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/net.h"
#include "support/program.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

constexpr const char* kExpandingKernel = "nvidia_expand_depthwise";

ValueId depthwise_after(Net& net, ValueId source) {
  return net.add(formatted(R"("op": "depthwise_conv2d", "pads": 1, "activation": "relu6",
                              "weights": {{"shape": [1, 3, 3, {}]}})",
                           net.info(source).shape.back()),
                 {source});
}

Layer expanding_layer(const Shape& shape, DType dtype = DType::float16) {
  Net net;
  const ValueId input = net.graph.add_input({dtype, shape, {}});
  net.keep(depthwise_after(net, net.conv(input, 6 * shape.back(), 1, R"("activation": "relu6")")));
  optimise(net.graph, [](const Layer&) { return true; });
  return net.graph.node(net.graph.nodes().back()).layer;
}

}  // namespace

TEST_CASE("an expansion is right in any tile", "[variants][expansion]") {
  Device simulated_or_real{chosen_device()};  // Oclgrind crashes if a device is open at exit
  const DeviceInfo& info = simulated_or_real.info();
  const bool has_tensor_cores = info.nvidia_sm >= 80;
  if (!has_tensor_cores && !info.name.starts_with("Oclgrind")) {
    WARN("skipped expansions on " + info.name);
    return;
  }
  auto [inputs, spec] = GENERATE(table<int64_t, ConvolutionSpec>(
      {{8, {.batch = 3, .size = {3, 5}, .inputs = 20, .activation = Function::relu6}},
       {24, {.size = {6, 7}, .inputs = 10, .strides = {2, 2, 1}, .activation = Function::swish}},
       {56,
        {.dtype = DType::bfloat16,
         .size = {4, 3},
         .kernel = {5, 3},
         .strides = {2, 1, 1},
         .activation = Function::relu}},
       {16, {.size = {11}, .kernel = {4}, .padding = {PadMode::given, {5, 0, 0}, {1, 0, 0}}}}}));
  if (spec.dtype == DType::float32) spec.dtype = DType::float16;
  spec.outputs = spec.groups = spec.inputs;
  Trial trial = expansion_trial(spec, inputs);
  if (spec.batch > 1) {
    trial.layer.inputs[0].view = {8, inputs + 16};
    trial.layer.output.view = {16, 40};
  }
  const Variant& variant = **std::ranges::find(all_variants(), kExpandingKernel, &Variant::name);
  REQUIRE_FALSE(variant.cannot_serve(trial.layer));
  const DeviceInfo planned_for = has_tensor_cores ? info : small_device(DeviceType::gpu);
  const std::vector<Tuning> tunings = tunings_of(variant.offers(trial.layer, planned_for));
  const size_t tries = has_tensor_cores ? 8 : 3;
  for (size_t i = 0; i < tries; ++i) {
    const Tuning& tuning = tunings[(tunings.size() - 1) * i / (tries - 1)];
    INFO(to_string(tuning));
    check_plan(simulated_or_real, variant.plan(trial.layer, planned_for, tuning), trial);
  }
}

TEST_CASE("only a 1x1 convolution that no one else reads becomes an expansion", "[graph]") {
  Net net;
  const ValueId input = net.input({2, 5, 6, 8}, DType::float16);
  net.keep(depthwise_after(net, net.conv(input, 12)));
  net.keep(depthwise_after(net, net.keep(net.conv(input, 12))));
  net.keep(depthwise_after(net, net.conv(input, 12, 3)));
  net.keep(depthwise_after(net, net.conv(input, 12, 1, R"("strides": 2)")));
  net.keep(net.conv(net.conv(input, 12), 12, 3));
  CHECK(after([](Graph& graph) { fuse_expansions(graph, [](const Layer&) { return false; }); },
              net) == "0 1 2 3 4 5 6 7 8 9");
  CHECK(after([](Graph& graph) { fuse_expansions(graph, [](const Layer&) { return true; }); },
              net) == "0+1 2 3 4 5 6 7 8 9");
}

TEST_CASE("an expansion is fused only where its kernel is the quicker way", "[graph]") {
  const DeviceInfo gpu = made_up_device(DeviceType::gpu, 90);
  const Layer large = expanding_layer({32, 56, 56, 24});
  REQUIRE(has_expansion(large));
  CHECK(beats_its_parts(large, gpu, ""));
  CHECK(choose_kernels(large, gpu, "").front().variant->name() == kExpandingKernel);
  CHECK_FALSE(beats_its_parts(large, gpu, "portable"));
  CHECK_FALSE(beats_its_parts(large, made_up_device(DeviceType::gpu), ""));
  CHECK_FALSE(beats_its_parts(expanding_layer({32, 56, 56, 24}, DType::float32), gpu, ""));
  CHECK_FALSE(beats_its_parts(expanding_layer({32, 56, 56, 20}), gpu, ""));
  // A chain takes one image's layers.
  CHECK_FALSE(beats_its_parts(expanding_layer({1, 56, 56, 24}), gpu, ""));
}

TEST_CASE("a fused inverted residual block passes its check", "[variants][fused]") {
  const Scratch scratch;
  scratch.write("block.json", R"({"layers": [
    {"op": "conv2d", "input": {"shape": [16, 56, 56, 16], "dtype": "float16"},
     "weights": {"shape": [96, 1, 1, 16]}, "activation": "swish"},
    {"op": "depthwise_conv2d", "weights": {"shape": [1, 3, 3, 96]}, "strides": 2, "pads": 1}]})");
  const Outcome outcome = scratch.shell("convrun run block.json --fuse --check");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK((outcome.out.find(kExpandingKernel) != std::string::npos) ==
        (device().info().nvidia_sm == 90));
}

}  // namespace convrun::test
