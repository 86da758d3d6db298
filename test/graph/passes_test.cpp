// Each pass alone. after() also checks that the graph's results stay as they were.

#include "graph/passes.h"

#include "support/catch.h"
#include "support/net.h"

namespace convrun::test {
namespace {

const std::string kRelu = R"("op": "activation", "activation": "relu")";
const std::string kSigmoid = R"("op": "activation", "activation": "sigmoid")";
const std::string kAdd = R"("op": "add")";
const std::string kMul = R"("op": "mul")";
const std::string kConcat = R"("op": "concat")";
const std::string kPad = R"("op": "pad", "pads": [0, [1, 2], [0, 1], 0])";
const std::string kValid = R"("pads": "valid")";

}  // namespace

TEST_CASE("prune removes what no kept value needs", "[graph]") {
  Net net;
  const ValueId first = net.add(kRelu, {net.input({4})});
  net.add(kRelu, {net.add(kSigmoid, {first})});
  net.keep(net.add(kSigmoid, {first}));
  CHECK(after(prune, net) == "0 3");
}

TEST_CASE("constants are computed once, and broadcast ones move into their maps", "[graph]") {
  Net net;
  const ValueId scale = net.add(kSigmoid, {net.constant({8})});
  const ValueId scaled = net.add(kMul, {scale, net.input({3, 8})});
  net.keep(net.add(kAdd, {scaled, net.constant({3, 8})}));
  net.keep(net.add(kRelu, {net.constant({2})}));
  CHECK(after(fold_constants, net) == "0+1 2 3");
  CHECK(net.graph.node(1).inputs.size() == 1);
  CHECK(net.graph.node(2).inputs.size() == 2);
}

TEST_CASE("channels go last between channels-first convolutions", "[graph]") {
  Net net;
  const std::string nchw = R"("layout": "nchw")";
  const ValueId first = net.conv(net.input({2, 3, 6, 5}), 4, 3, nchw + R"(, "pads": 1)");
  const ValueId bent = net.add(
      nchw + R"(, "op": "activation", "activation": {"type": "prelu", "slope": [1, 2, 3, 4]})",
      {first});
  const ValueId pooled =
      net.add(nchw + R"(, "op": "max_pool", "kernel": 2)", {net.add(kAdd, {first, bent})});
  const ValueId second = net.conv(pooled, 6, 1, nchw);
  const ValueId last = net.keep(net.conv(second, 2, 1, nchw));
  const bool is_looked_at = GENERATE(false, true);
  if (is_looked_at) net.keep(bent);
  CHECK(after(choose_layouts, net) == "0 1 2 3 4 5");
  CHECK(net.info(pooled).shape == (is_looked_at ? Shape{2, 4, 5, 4} : Shape{2, 5, 4, 4}));
  CHECK(net.graph.value(first).is_turned == !is_looked_at);
  CHECK(net.graph.value(second).is_turned);
  CHECK_FALSE(net.graph.value(last).is_turned);
}

TEST_CASE("a convolution reads through a change of layout, and no other transposition", "[graph]") {
  Net net;
  const ValueId input = net.input({2, 4, 4, 4});
  for (const char* order : {"[0, 2, 3, 1]", "[0, 3, 2, 1]"})
    net.keep(
        net.conv(net.add(formatted(R"("op": "transpose", "order": {})", order), {input}), 5, 3));
  CHECK(after(choose_layouts, net) == "0+1 2 3");
}

TEST_CASE("a map by image and channel goes into the convolution that alone reads it", "[graph]") {
  Net net;
  const DType dtype = GENERATE(DType::float32, DType::int8);
  const ValueId input = net.input({2, 5, 6, 4}, dtype);
  const ValueId gate = net.input({2, 1, 1, 4}, dtype);
  net.keep(net.conv(net.add(kMul, {input, gate}), 3, 3));
  net.keep(net.conv(net.add(R"("op": "sub")", {gate, input}), 3));
  net.keep(net.conv(net.keep(net.add(kMul, {input, gate})), 3));
  net.keep(net.conv(net.add(kMul, {input, net.input({2, 5, 1, 4}, dtype)}), 3));
  net.keep(net.conv(net.add(kAdd, {input, net.constant({6, 1}, dtype)}), 3));
  const ValueId scaled = net.add(kMul, {input, net.constant({4}, dtype)});
  net.keep(net.conv(net.add(kRelu, {net.add(kAdd, {scaled, net.constant({4}, dtype)})}), 3, 3));
  fold_constants(net.graph);
  fuse_maps(net.graph);
  CHECK(after(fuse_prologues, net) == "0+1 2+3 4 5 6 7 8 9 10+11+12+13");
}

TEST_CASE("a function that a device may get slightly wrong is no prologue", "[graph]") {
  Net net;
  net.keep(net.conv(net.add(kSigmoid, {net.input({1, 3, 3, 4})}), 3));
  CHECK(after(fuse_prologues, net) == "0 1");
}

TEST_CASE("a pad goes into the window after it only where that is the same", "[graph]") {
  Net net;
  const ValueId input = net.input({2, 5, 6, 4}, GENERATE(DType::float32, DType::int8));
  net.keep(net.conv(net.add(kPad, {input}), 3, 3, kValid));
  net.keep(net.add(R"("op": "average_pool", "kernel": 3, "pads": 0)", {net.add(kPad, {input})}));
  net.keep(net.add(R"("op": "max_pool", "kernel": 3)", {net.add(kPad, {input})}));
  net.keep(net.add(R"("op": "average_pool", "kernel": 2)", {net.add(kPad, {input})}));
  net.keep(net.conv(net.add(kPad + R"(, "value": 1)", {input}), 3, 3, kValid));
  net.keep(net.conv(net.add(kPad + R"(, "mode": "edge")", {input}), 3, 3, kValid));
  net.keep(net.conv(net.add(R"("op": "pad", "pads": [0, 1, 1, 1])", {input}), 3, 3, kValid));
  CHECK(after(fuse_pads, net) == "0+1 2+3 4 5 6 7 8 9 10 11 12 13");
}

TEST_CASE("a pad stays where it decides the rule of an 8-bit average", "[graph]") {
  Net net;
  const ValueId input = net.input({1, 4, 4, 256}, DType::uint8);
  const std::string pad = R"("op": "pad", "pads": [0, [0, 2], [0, 2], 0])";
  // The window is the whole input with the pad, without it, and neither way.
  for (const int kernel : {6, 4, 5}) {
    const std::string pool = formatted(
        R"("op": "average_pool", "rounding": "onnx", "pads": 0, "strides": 3, "kernel": {})",
        kernel);
    net.keep(net.add(pool, {net.add(pad, {input})}));
  }
  CHECK(after(fuse_pads, net) == "0 1 2 3 4+5");
}

TEST_CASE("zeros after a ReLU never win a maximum", "[graph]") {
  Net net;
  net.keep(net.add(R"("op": "max_pool", "kernel": 3)",
                   {net.add(kPad, {net.add(kRelu, {net.input({1, 5, 6, 4})})})}));
  CHECK(after(fuse_pads, net) == "0 1+2");
}

TEST_CASE("maps merge, but for what is kept, shared or broadcast", "[graph]") {
  Net net;
  const ValueId input = net.input({3, 8}, GENERATE(DType::float16, DType::uint8));
  const ValueId x = net.add(kRelu, {input});
  const ValueId swish = net.keep(net.add(kMul, {x, net.add(kSigmoid, {x})}));
  const ValueId gate = net.add(kSigmoid, {net.input({8}, net.info(input).dtype)});
  const ValueId gated = net.add(kMul, {swish, gate});
  net.keep(net.add(kRelu, {gated}));
  net.keep(net.add(R"("op": "softmax")", {gated}));
  CHECK(after(fuse_maps, net) == "0+1+2 3 4 5 6");
  CHECK(after(fuse_shared_maps, net) == "0+1+2 3 4+5 6");
  CHECK(net.graph.node(5).outputs.back() == gated);
}

TEST_CASE("a chain is cut where it grows long, or could hide a tie", "[graph]") {
  Net net;
  ValueId value = net.input({8});
  for (int i = 0; i < 13; ++i) value = net.add(kSigmoid, {value});
  value = net.add(R"("op": "quantize", "output": {"scale": 0.01})", {value});
  net.keep(net.add(R"("op": "dequantize")", {value}));
  CHECK(after(fuse_maps, net) == "0+1+2+3+4+5+6+7+8+9+10+11 12+13 14");
}

TEST_CASE("no chain rounds a float that a device may get slightly wrong", "[graph]") {
  Net net;
  const std::string floor = R"("op": "activation", "activation": "floor")";
  net.keep(net.add(floor, {net.add(kSigmoid, {net.input({8})})}));
  net.keep(net.add(floor, {net.add(kRelu, {net.input({8})})}));
  CHECK(after(fuse_maps, net) == "0 1 2+3");
}

TEST_CASE("an epilogue takes one residual, and constants by channel", "[graph]") {
  Net net;
  const DType dtype = GENERATE(DType::float32, DType::int8);
  const ValueId input = net.input({2, 3, 4, 8}, dtype);
  const ValueId shortcut = net.conv(input, 8);
  net.keep(net.add(kAdd, {shortcut, net.conv(input, 8, 3)}));
  net.keep(net.add(kMul, {net.constant({8}, dtype), net.conv(input, 8)}));
  net.keep(net.add(kMul, {net.conv(input, 8), net.constant({4, 1}, dtype)}));
  net.keep(net.add(kMul, {net.conv(input, 8), net.input({2, 1, 1, 8}, dtype)}));
  net.keep(net.add(kRelu, {net.keep(net.conv(input, 8))}));
  fold_constants(net.graph);
  CHECK(after(fuse_epilogues, net) == "0 1+2 3+4 5 6 7 8 9 10");
}

TEST_CASE("producers write into a concat, and into the concat around that", "[graph]") {
  Net net;
  const ValueId input = net.input({1, 2, 3, 4});
  const ValueId a = net.conv(input, 4);
  const ValueId b = net.conv(input, 8);
  const ValueId c = net.conv(net.add(kConcat, {a, b}), 4);
  const ValueId all = net.keep(net.add(kConcat, {c, net.add(kConcat, {a, b})}));
  CHECK(after(place_views, net) == "0 1 2+3+4+5");
  CHECK(net.graph.value(b).home == all);
  CHECK(net.info(b).view == View{8, 16});
}

TEST_CASE("convolutions rescale for an 8-bit concat that alone reads them", "[graph]") {
  Net net;
  const ValueId input = net.input({1, 2, 3, 4}, GENERATE(DType::int8, DType::uint8));
  const std::string concat =
      kConcat + R"(, "rounding": "onnx", "output": {"scale": 0.037, "zero_point": 11})";
  const ValueId part = net.add(kSigmoid, {net.conv(input, 16)});
  net.keep(net.conv(net.add(concat, {part, net.conv(input, 32)}), 3));
  const bool is_shown = net.graph.value(part).is_shown = GENERATE(false, true);
  CHECK(after(optimise, net) == (is_shown ? "0+1 2 3 4" : "0+1 2 3+4"));
}

TEST_CASE("the map that reads an 8-bit concat rescales for it", "[graph]") {
  Net net;
  const ValueId input = net.input({1, 2, 3, 4}, GENERATE(DType::int8, DType::uint8));
  std::vector<ValueId> parts{net.conv(input, 16), net.conv(input, 32)};
  const auto normalised = [&](double scale) {
    const std::string keys = R"(, "rounding": "onnx", "output": {"zero_point": 11, "scale": )";
    const ValueId joined = net.add(kConcat + keys + formatted("{}}}", scale), parts);
    return net.add(kMul,
                   {joined, net.constant({net.info(joined).row_length()}, net.info(input).dtype)});
  };
  parts.push_back(net.conv(normalised(0.37), 16));
  net.keep(normalised(0.53));
  CHECK(after(optimise, net) == "0 1 2+3+4 5+6");
}

TEST_CASE("a concat is copied where its parts cannot lie in place", "[graph]") {
  Net net;
  const ValueId input = net.input({1, 2, 3, 4});
  const ValueId a = net.conv(input, 4);
  net.keep(net.add(kConcat, {a, input}));
  net.keep(net.add(kConcat, {a, a}));
  net.keep(net.add(kConcat, {a, net.conv(input, 3)}));
  net.keep(net.add(kConcat, {a, net.keep(net.conv(input, 4))}));
  CHECK(after(place_views, net) == "0 1 2 3 4 5 6");
}

TEST_CASE("slices and reshapes are views, of views too", "[graph]") {
  Net net;
  const ValueId whole = net.conv(net.input({1, 4, 3, 4}), 16);
  const ValueId inner = net.slice(net.slice(net.slice(whole, 3, 4, 12), 1, 2, 2), 3, 4, 4);
  const ValueId rows = net.add(R"("op": "reshape", "shape": [6, 4])", {inner});
  net.keep(net.add(kRelu, {rows}));
  net.keep(net.add(R"("op": "reshape", "shape": [24])", {inner}));
  net.keep(net.slice(whole, 1, 1, 1));
  CHECK(after(place_views, net) == "0 1+2+3+4+5 6 [7]");
  CHECK(net.graph.value(rows).home == whole);
  CHECK(net.info(rows).view == View{2 * 3 * 16 + 8, 16});
}

}  // namespace convrun::test
