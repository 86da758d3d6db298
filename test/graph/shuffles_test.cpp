// Channel shuffles, as ShuffleNets write them.

#include <numeric>

#include "core/random.h"
#include "graph/channel_origins.h"
#include "graph/passes.h"
#include "ops/reference.h"
#include "support/catch.h"
#include "support/net.h"

namespace convrun::test {
namespace {

ValueId reshaped(Net& net, ValueId x, const Shape& shape) {
  return net.add(formatted(R"("op": "reshape", "shape": [{}])", join(shape)), {x});
}

ValueId transposed(Net& net, ValueId x, const std::vector<size_t>& order) {
  return net.add(formatted(R"("op": "transpose", "order": [{}])", join(order)), {x});
}

// From channels last to channels first, with two groups interleaved. It adds four nodes.
ValueId shuffled(Net& net, ValueId x) {
  const ValueId planes = transposed(net, x, {0, 3, 1, 2});
  const Shape shape = net.info(planes).shape;
  const ValueId groups = reshaped(net, planes, {shape[0], 2, shape[1] / 2, shape[2], shape[3]});
  return reshaped(net, transposed(net, groups, {0, 2, 1, 3, 4}), shape);
}

ValueId channels_last(Net& net, ValueId x) { return transposed(net, x, {0, 2, 3, 1}); }

// Half of the channels pass each block by. Each concat of bytes has a scale of its own.
ValueId shuffled_blocks(Net& net, ValueId first, ValueId second, int blocks) {
  const auto joined = [&](ValueId left, ValueId right) {
    const Quantization& own = net.info(right).quantization;
    const std::string keys = formatted(
        R"(, "rounding": "onnx", "output": {{"scale": {}, "zero_point": 9}})", own.scale * 1.3);
    return net.add(R"("op": "concat")" + (is_8bit(net.info(left).dtype) ? keys : ""),
                   {left, right});
  };
  const int64_t half = net.info(first).row_length();
  ValueId all = shuffled(net, joined(first, second));
  for (int block = 0; block < blocks; ++block) {
    const ValueId passing = channels_last(net, net.slice(all, 1, 0, half));
    const ValueId worked = net.conv(channels_last(net, net.slice(all, 1, half, half)), half);
    all = shuffled(net, joined(passing, worked));
  }
  return channels_last(net, all);
}

}  // namespace

TEST_CASE("shuffles between convolutions take no step", "[graph]") {
  Net net;
  const ValueId x = net.input({GENERATE(1, 2), 3, 5, 4}, GENERATE(DType::float16, DType::int8));
  const ValueId first = net.conv(x, 6);
  const ValueId second = net.conv(x, 6);
  net.keep(net.conv(shuffled_blocks(net, first, second, 4), 3, 3));
  after(optimise, net);
  CHECK(net.graph.nodes().size() == 7);
  CHECK(net.graph.value(first).home == net.graph.value(second).home);
}

TEST_CASE("a shuffle that several read, or that is kept, is one step", "[graph]") {
  Net net;
  const ValueId x = net.input({2, 3, 5, 4});
  const ValueId first = net.conv(x, 6);
  const ValueId all = shuffled_blocks(net, first, net.conv(x, 6), 1);
  net.keep(net.conv(all, 3));
  net.keep(GENERATE(false, true) ? all : net.conv(all, 2));
  after(optimise, net);
  const auto nodes = net.graph.nodes();
  CHECK(std::ranges::count_if(nodes, [&](NodeId id) {
          return net.graph.node(id).layer.convolution() == nullptr;
        }) == 1);
}

TEST_CASE("a shuffle stays where its source or its planes are looked at", "[graph]") {
  Net net;
  const ValueId source = net.conv(net.input({2, 3, 5, 4}), 6);
  const ValueId planes = shuffled(net, source);
  net.keep(net.conv(channels_last(net, planes), 3));
  net.keep(GENERATE(false, true) ? source : planes);
  CHECK(after(fuse_shuffles, net) == "0 1 2 3 4 5 6");
}

TEST_CASE("channels are traced to where the reference moves them", "[graph]") {
  int traced = 0;
  int refused = 0;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Shape shape{dice.between(1, 2), dice.among({1, 2, 4, 6}), dice.among({2, 4, 6})};
    Tensor numbers(DType::int32, shape);
    for (int64_t i = 0; i < numbers.size(); ++i) numbers.set_integer(i, i);

    // Any transposition of any factors of its size.
    Shape factors;
    for (int64_t rest = numbers.size(); rest > 1; rest /= factors.back()) {
      factors.push_back(dice.between(2, rest));
      while (rest % factors.back() != 0) --factors.back();
    }
    std::vector<size_t> order(factors.size());
    std::iota(order.begin(), order.end(), 0);
    for (int64_t swaps = dice.between(0, 2); swaps > 0; --swaps)
      std::swap(order.back(), order[dice.between(0, std::ssize(order) - 1)]);
    const TensorInfo info{DType::int32, shape, {}};
    const Layer layer({{info}, info}, transposing_copy(factors, order));

    const TracedChannels own = own_channels(0, shape);
    const std::optional<TracedChannels> found = traced_through(layer, {&own});
    ++(found ? traced : refused);
    if (!found) continue;
    Tensor moved = run_reference(layer, {numbers});
    if (found->are_first)
      moved = moved.reshaped({shape[0], shape[2], shape[1]}).transposed({0, 2, 1});
    int64_t wrong = 0;
    for (int64_t i = 0; i < moved.size(); ++i) {
      if (moved.integer_at(i) != i - i % shape[2] + found->origins[i % shape[2]].channel) ++wrong;
    }
    CHECK(wrong == 0);
  }
  CHECK(traced > 500);
  CHECK(refused > 200);
}

}  // namespace convrun::test
