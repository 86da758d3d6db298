// Norms as frameworks write them out, and the blocks around them.

#include "graph/passes.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/net.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

ValueId mean_along(Net& net, ValueId x, int axis = -1) {
  return net.add(formatted(R"("op": "mean", "axes": [{}], "keep_axes": true)", axis), {x});
}

ValueId activated(Net& net, const char* function, ValueId x) {
  return net.add(formatted(R"("op": "activation", "activation": "{}")", function), {x});
}

ValueId combined(Net& net, const char* op, ValueId x, ValueId y) {
  return net.add(formatted(R"("op": "{}")", op), {x, y});
}

ValueId rms_norm(Net& net, ValueId x, int axis = -1) {
  const ValueId power = mean_along(net, activated(net, "square", x), axis);
  return combined(net, "mul", x, activated(net, "rsqrt", power));
}

ValueId layer_norm(Net& net, ValueId x) {
  const ValueId normal = rms_norm(net, combined(net, "sub", x, mean_along(net, x)));
  return combined(net, "mul", normal, net.constant({net.info(x).row_length()}, net.info(x).dtype));
}

}  // namespace

TEST_CASE("a norm along the last axis is one map", "[graph]") {
  Net net;
  const ValueId x = net.input({2, 3, 12}, GENERATE(DType::float32, DType::float16));
  net.keep(layer_norm(net, x));
  net.keep(rms_norm(net, x));
  fold_constants(net.graph);
  CHECK(after(fuse_maps, net) == "0+1+2+3+4+5+6 7+8+9+10");
}

TEST_CASE("a mean stays a step if it is kept, or not of a short row", "[graph]") {
  Net net;
  const ValueId x = net.input({6, 6});
  net.keep(combined(net, "sub", x, net.keep(mean_along(net, x))));
  net.keep(combined(net, "sub", x, mean_along(net, x, 0)));
  net.keep(combined(net, "sub", net.input({6, 5}), mean_along(net, x)));
  const ValueId wide = net.input({2, 5000});
  net.keep(combined(net, "sub", wide, mean_along(net, wide)));
  CHECK(after(optimise, net) == "0 1 2 3 4 5 6 7");
}

TEST_CASE("a norm is no epilogue", "[graph]") {
  Net net;
  net.keep(rms_norm(net, net.conv(net.input({1, 3, 3, 4}), 8)));
  CHECK(after(optimise, net) == "0 1+2+3+4");
}

TEST_CASE("the cast that opens a norm leaves a residual to its convolution", "[graph]") {
  Net net;
  const ValueId x = net.input({1, 3, 3, 8}, DType::float16);
  ValueId y = combined(net, "add", x, net.conv(x, 8));
  y = net.add(R"("op": "cast", "output": {"dtype": "float32"})", {y});
  net.keep(rms_norm(net, y));
  fuse_maps(net.graph);
  CHECK(after(fuse_epilogues, net) == "0+1 2+3+4+5+6");
}

TEST_CASE("an epilogue follows a reshape that keeps the channels last", "[graph]") {
  Net net;
  const ValueId x = net.input({2, 3, 4, 5}, GENERATE(DType::float32, DType::int8));
  for (const char* shape : {"[6, 4, 8]", "[6, 8, 4]"}) {
    const std::string reshape = formatted(R"("op": "reshape", "shape": {})", shape);
    net.keep(activated(net, "relu", net.add(reshape, {net.conv(x, 8)})));
  }
  CHECK(after(optimise, net) == "0+1+2 3 4+5");
}

TEST_CASE("a device computes a fused norm, alone and in teams", "[variants][fused]") {
  const auto [dtype, row] = GENERATE(std::pair{DType::float16, 96}, std::pair{DType::float32, 37});
  Net net;
  const ValueId x = net.input({3, 7, row}, dtype);
  net.keep(layer_norm(net, x));
  optimise(net.graph);
  REQUIRE(net.graph.nodes().size() == 1);
  const Trial trial{"a norm", net.graph.node(net.graph.nodes().front()).layer, {net.inputs.at(x)}};
  for (const DeviceInfo& planned : {device().info(), small_device(DeviceType::gpu)}) {
    const Choice choice = choose_kernels(trial.layer, planned, "").front();
    check_plan(device(), choice.variant->plan(trial.layer, planned, choice.tuning), trial);
  }
}

}  // namespace convrun::test
