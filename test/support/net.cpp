#include "support/net.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/layer_reader.h"
#include "core/random.h"
#include "ops/reference.h"
#include "runtime/memory_map.h"
#include "runtime/views.h"
#include "support/catch.h"

namespace convrun::test {
namespace {

Quantization usual_quantization(DType dtype) {
  return is_8bit(dtype) ? Quantization{0.02F, static_cast<int32_t>(range_of(dtype).low + 120)}
                        : Quantization();
}

// A schedule's storages on the host. The transient ones lie in an arena's bytes.
class HostMemory {
 public:
  HostMemory(const Graph& graph, const Schedule& schedule, const std::map<ValueId, Tensor>& inputs)
      : schedule_(schedule) {
    DeviceInfo device;
    device.max_buffer_bytes = 1 << 14;  // so that some graphs need several buffers
    const Arena arena = map_memory(schedule, {}, device).tensors;
    for (const int64_t bytes : arena.buffer_bytes) buffers_.emplace_back(bytes, kPoison);
    auto next = arena.places.begin();
    for (const Storage& storage : schedule.storages) {
      if (storage.kind == Storage::Kind::transient) {
        places_.push_back(*next++);
        continue;
      }
      const Tensor given = inputs.contains(storage.home) ? inputs.at(storage.home)
                                                         : graph.value(storage.home).constant;
      places_.push_back({buffers_.size(), 0, storage.info.byte_size()});
      buffers_.push_back(given.empty() ? Bytes(storage.info.byte_size(), kPoison)
                                       : Bytes(given.bytes().begin(), given.bytes().end()));
    }
  }

  Tensor read(size_t storage, const TensorInfo& info) { return read_view(whole(storage), info); }
  void write(size_t storage, const TensorInfo& info, const Tensor& elements) {
    Tensor changed = whole(storage);
    write_view(changed, info, elements);
    std::ranges::copy(changed.bytes(), bytes_of(storage).begin());
  }
  void poison_what_died_in(size_t step) {
    for (size_t i = 0; i < places_.size(); ++i) {
      const Storage& storage = schedule_.storages[i];
      if (storage.kind == Storage::Kind::transient && storage.last_step == step)
        std::ranges::fill(bytes_of(i), kPoison);
    }
  }

 private:
  static constexpr std::byte kPoison{0xFF};

  std::span<std::byte> bytes_of(size_t storage) {
    return std::span(buffers_[places_[storage].buffer])
        .subspan(places_[storage].offset, places_[storage].bytes);
  }
  Tensor whole(size_t storage) {
    const TensorInfo& info = schedule_.storages[storage].info;
    return {info.dtype, info.shape, Bytes(bytes_of(storage).begin(), bytes_of(storage).end())};
  }

  const Schedule& schedule_;
  std::vector<Bytes> buffers_;
  std::vector<Arena::Place> places_;
};

}  // namespace

ValueId Net::input(const Shape& shape, DType dtype) {
  const ValueId id = graph.add_input({dtype, shape, usual_quantization(dtype)});
  inputs[id] = random_tensor(dtype, shape, id + 1);
  return id;
}

ValueId Net::constant(const Shape& shape, DType dtype) {
  const ValueId id = graph.add_constant(random_tensor(dtype, shape, graph.value_count() + 1));
  graph.value(id).info.quantization = usual_quantization(dtype);
  return id;
}

ValueId Net::add(const std::string& keys, const std::vector<ValueId>& sources) {
  Json config = parse_json("{" + keys + "}");
  std::vector<TensorInfo> infos;
  for (const ValueId source : sources) {
    infos.push_back(info(source));
    if (sources.size() > 1) config["inputs"].push_back(Json::object());
  }
  const Layer layer = LayerReader(Field(config), {}, infos).read().layer;
  return graph.node(graph.add_node(layer, sources)).outputs.front();
}

ValueId Net::conv(ValueId source, int64_t outputs, int64_t kernel, const std::string& keys) {
  const TensorInfo& from = info(source);
  const int64_t channels =
      keys.find("nchw") == std::string::npos ? from.shape.back() : from.shape[1];
  // Outputs then spread over about the input's range.
  const double scale = 0.01 / std::sqrt(static_cast<double>(kernel * kernel * channels));
  return add(
      formatted(
          R"("op": "conv2d", {0}, "weights": {{"shape": [{1}, {2}, {2}, {3}], "layout": "ohwi", "seed": {4}{5}}})",
          keys, outputs, kernel, channels, graph.value_count(),
          is_float(from.dtype) ? "" : formatted(R"(, "dtype": "int8", "scale": {})", scale)),
      {source});
}

ValueId Net::slice(ValueId source, size_t axis, int64_t first, int64_t count) {
  convrun::Signature signature{{info(source)}, info(source), info(source).shape.size() - 1};
  Shape& shape = signature.output.shape;
  const Shape strides = strides_of(shape);
  shape[axis] = count;
  const Copy copy{{{0, shape, {first * strides[axis], strides}, {0, strides_of(shape)}}}};
  return graph.node(graph.add_node({signature, copy}, {source})).outputs.front();
}

ValueId Net::keep(ValueId value) {
  graph.value(value).is_kept = true;
  return value;
}

std::string outline_of(const Graph& graph) {
  std::vector<std::string> nodes;
  for (const NodeId id : graph.nodes()) {
    std::vector<NodeId> covers = graph.node(id).covers;
    std::sort(covers.begin(), covers.end());
    nodes.push_back(graph.node(id).is_free ? "[" + join(covers, "+") + "]" : join(covers, "+"));
  }
  return join(nodes, " ");
}

std::map<ValueId, Tensor> evaluate(const Graph& graph, const std::map<ValueId, Tensor>& inputs) {
  const Schedule schedule = schedule_of(graph);
  HostMemory memory(graph, schedule, inputs);
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    const Step& step = schedule.steps[index];
    std::vector<Tensor> read;
    for (size_t i = 0; i < step.inputs.size(); ++i)
      read.push_back(memory.read(step.inputs[i], step.layer.inputs[i]));
    const std::vector<Tensor> results =
        step.is_free ? std::vector<Tensor>() : reference_outputs(step.layer, read);
    for (size_t i = 0; i < results.size(); ++i)
      memory.write(step.outputs[i], i == 0 ? step.layer.output : step.layer.side_outputs[i - 1],
                   results[i]);
    memory.poison_what_died_in(index);
  }
  std::map<ValueId, Tensor> kept;
  for (ValueId id = 0; id < graph.value_count(); ++id) {
    if (graph.value(id).is_kept)
      kept[id] = memory.read(schedule.storage_of[id].value(), graph.value(id).info);
  }
  return kept;
}

std::string after(void (*pass)(Graph&), Net& net) {
  const std::map<ValueId, Tensor> before = evaluate(net.graph, net.inputs);
  pass(net.graph);
  const std::map<ValueId, Tensor> now = evaluate(net.graph, net.inputs);
  CHECK_FALSE(before.empty());
  for (const auto& [id, tensor] : before) {
    INFO("value " << id << " of " << outline_of(net.graph));
    CHECK(net.graph.value(id).info.view.pitch == 0);
    CHECK(now.at(id).shape() == tensor.shape());
    CHECK(std::ranges::equal(now.at(id).bytes(), tensor.bytes()));
  }
  return outline_of(net.graph);
}

}  // namespace convrun::test
