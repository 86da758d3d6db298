// Seeded random graphs, fused and unfused, in poisoned arenas.

#include <algorithm>

#include "compare/comparison.h"
#include "core/random.h"
#include "graph/passes.h"
#include "runtime/executor.h"
#include "runtime/kernel_choice.h"
#include "runtime/views.h"
#include "support/catch.h"
#include "support/net.h"
#include "support/variant_check.h"
#include "variants/adapter.h"

namespace convrun::test {
namespace {

// Every value is an image, with its channels last or, in a graph of floats, perhaps first.
class GraphDrawer {
 public:
  explicit GraphDrawer(uint64_t seed)
      : dice_(seed),
        dtype_(std::array{DType::int8, DType::float32, DType::uint8, DType::float16}[seed % 4]),
        channel_axis_(seed % 5 == 4 ? 1 : 3),
        layout_(channel_axis_ == 1 ? R"("layout": "nchw")" : R"("layout": "nhwc")") {}

  Net draw() && {
    const int64_t batch = dice_.between(1, 2);
    values_ = {
        net_.input(channel_axis_ == 1 ? Shape{batch, 16, 4, 6} : Shape{batch, 4, 6, 16}, dtype_)};
    for (int64_t left = dice_.between(4, 12); left > 0; --left) values_.push_back(draw_layer());
    for (size_t i = 1; i < values_.size(); ++i) {
      const bool is_end = net_.graph.value(values_[i]).consumers.empty();
      if (i + 1 == values_.size() || dice_.between(0, 9) < (is_end ? 8 : 1)) net_.keep(values_[i]);
    }
    return std::move(net_);
  }

 private:
  // Mostly the last, which makes chains. The others make branches.
  ValueId some_value() { return dice_.between(0, 2) > 0 ? values_.back() : dice_.among(values_); }

  // One whose shape is the value's, but for an axis.
  ValueId partner_of(ValueId value, size_t free_axis) {
    std::vector<ValueId> fitting = values_;
    std::erase_if(fitting, [&](ValueId other) {
      Shape shape = net_.info(other).shape;
      if (free_axis < shape.size()) shape[free_axis] = net_.info(value).shape[free_axis];
      return shape != net_.info(value).shape;
    });
    return dice_.among(fitting);
  }

  ValueId add(const std::string& keys, const std::vector<ValueId>& sources) {
    return net_.add(layout_ + ", " + keys, sources);
  }
  ValueId conv(ValueId source) {
    return net_.conv(source, dice_.among({16, 16, 32, 5}), dice_.among({1, 3}),
                     layout_ + R"(, "pads": "same")");
  }
  std::string arithmetic() {
    const std::string scale =
        is_float(dtype_)
            ? ""
            : dice_.among<std::string>({"", R"(, "output": {"scale": 0.031, "zero_point": 7})"});
    return formatted(R"("op": "{}"{})", dice_.among<std::string>({"add", "add", "sub", "mul"}),
                     scale);
  }

  ValueId draw_layer() {
    const ValueId x = some_value();
    const Shape shape = net_.info(x).shape;
    const size_t axis = dice_.between(0, 2) > 0 ? channel_axis_ : dice_.between(0, 3);
    Shape by_channel(4, 1);
    by_channel[channel_axis_] = shape[channel_axis_];
    switch (dice_.between(0, 13)) {
      case 0: return add(arithmetic(), {x, partner_of(x, SIZE_MAX)});
      case 1: return add(arithmetic(), {net_.constant(by_channel, dtype_), x});
      case 2:
        return add(R"("op": "mul")",
                   {x, add(R"("op": "activation", "activation": "sigmoid")", {x})});
      case 3: return add(R"("op": "activation", "activation": "relu")", {x});
      case 4: return add(R"("op": "mul")", {x, add(R"("op": "mean", "keep_axes": true)", {x})});
      case 5:
        return add(formatted(R"("op": "concat", "axis": {})", axis), {x, partner_of(x, axis)});
      case 6: return add(R"("op": "concat")", {conv(x), conv(x)});
      case 7: return net_.slice(x, axis, shape[axis] / 2, shape[axis] - shape[axis] / 2);
      case 8:
        return add(formatted(R"("op": "reshape", "shape": [{}, {}, {}, {}])", shape[0], shape[2],
                             shape[1], shape[3]),
                   {x});
      case 9: return add(R"("op": "max_pool", "kernel": 3, "pads": 1)", {x});
      case 10:
        return conv(add(channel_axis_ == 1 ? R"("op": "pad", "pads": [0, 0, 1, 0])"
                                           : R"("op": "pad", "pads": [0, 1, 0, 0])",
                        {x}));
      default: return conv(x);
    }
  }

  Dice dice_;
  DType dtype_;
  size_t channel_axis_;
  std::string layout_;
  Net net_;
  std::vector<ValueId> values_;
};

// The kept values after two passes, each over poisoned buffers.
std::map<ValueId, Tensor> run_on_device(const Graph& graph,
                                        const std::map<ValueId, Tensor>& inputs) {
  const Schedule schedule = schedule_of(graph);
  std::vector<Plan> plans;
  std::vector<std::vector<int64_t>> scratch;
  for (const Step& step : schedule.steps) {
    Plan& plan = plans.emplace_back();
    if (!step.is_free) {
      const Choice choice = choose_kernels(step.layer, device().info(), "").front();
      plan = adapted_plan(*choice.variant, step.layer, device().info(), choice.tuning);
    }
    scratch.push_back(plan.scratch_bytes);
  }
  Executor executor(device(), schedule, map_memory(schedule, scratch, device().info()));
  for (size_t i = 0; i < schedule.storages.size(); ++i) {
    const ValueId home = schedule.storages[i].home;
    if (!schedule.storages[i].is_given()) continue;
    executor.buffer(i) = device().upload(
        (inputs.contains(home) ? inputs.at(home) : graph.value(home).constant).bytes());
  }
  for (size_t step = 0; step < plans.size(); ++step) executor.bind(step, plans[step]);
  for (const std::byte poison : {std::byte{0x11}, std::byte{0xFF}}) {
    for (size_t i = 0; i < schedule.storages.size(); ++i) {
      if (!schedule.storages[i].is_given())
        device().write(executor.buffer(i), Bytes(schedule.storages[i].info.byte_size(), poison));
    }
    executor.run_passes(1);
  }
  std::map<ValueId, Tensor> kept;
  for (ValueId id = 0; id < graph.value_count(); ++id) {
    if (!graph.value(id).is_kept) continue;
    const size_t storage = schedule.storage_of[id].value();
    Tensor whole(schedule.storages[storage].info.dtype, schedule.storages[storage].info.shape);
    device().download(executor.buffer(storage), whole.writable_bytes());
    kept[id] = read_view(whole, graph.value(id).info);
  }
  return kept;
}

}  // namespace

TEST_CASE("the passes change no bit of a random graph's results", "[graph]") {
  std::map<std::string, int> seen;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Net net = GraphDrawer(seed).draw();
    after(optimise, net);
    for (const NodeId id : net.graph.nodes()) {
      const Node& node = net.graph.node(id);
      if (node.layer.convolution() != nullptr && node.inputs.size() > 1) ++seen["residual"];
      if (node.outputs.size() > 1) ++seen["side output"];
      if (node.is_free) ++seen["kept view"];
      if (net.info(node.inputs.front()).view.pitch != 0) ++seen["pitched input"];
      if (net.info(node.outputs.front()).view.pitch != 0) ++seen["pitched output"];
      if (net.graph.value(node.outputs.front()).is_turned) ++seen["turned"];
    }
  }
  CHECK(seen.size() == 6);
}

TEST_CASE("a random graph gives the same on a device, fused and unfused", "[variants][graphs]") {
  // A compiler takes several seconds for each graph.
  const uint64_t seed = GENERATE(range(0, device().info().type == DeviceType::cpu ? 5 : 16));
  DYNAMIC_SECTION("seed " << seed) {
    Net net = GraphDrawer(seed).draw();
    const std::map<ValueId, Tensor> unfused = run_on_device(net.graph, net.inputs);
    optimise(net.graph);
    for (const auto& [id, fused] : run_on_device(net.graph, net.inputs)) {
      CAPTURE(seed, id, outline_of(net.graph));
      const double share = fused.dtype() == DType::float32   ? 1e-4
                           : fused.dtype() == DType::float16 ? 2e-3
                                                             : 0;
      CHECK(compare(fused, unfused.at(id), {share * largest_finite(unfused.at(id)), 0}).differing ==
            0);
    }
  }
}

}  // namespace convrun::test
