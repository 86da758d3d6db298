#include <algorithm>
#include <map>

#include "core/disjoint_sets.h"
#include "core/integers.h"
#include "graph/channel_origins.h"
#include "graph/passes.h"

namespace convrun {
namespace {

// Copies that hand channels to each other, and the convolutions' results that they start from.
struct Shuffle {
  std::vector<ValueId> sources;
  std::vector<NodeId> copies;
};

Tensor tables_of(const std::vector<ChannelOrigin>& origins) {
  const auto is_rescaled = [](const ChannelOrigin& origin) { return origin.table.has_value(); };
  if (std::ranges::none_of(origins, is_rescaled)) return {};
  Tensor tables(DType::uint8, {std::ssize(origins), 256});
  for (int64_t i = 0; i < tables.size(); ++i) {
    const std::optional<ByteTable>& table = origins[i / 256].table;
    tables.set_integer(i, table ? (*table)[i % 256] : i % 256);
  }
  return tables;
}

class ShuffleFuser {
 public:
  explicit ShuffleFuser(Graph& graph) : graph_(graph) {}

  void fuse_all() {
    for (const Shuffle& shuffle : find_shuffles()) {
      if (can_fuse(shuffle)) fuse(shuffle);
    }
  }

 private:
  [[nodiscard]] ValueId output_of(NodeId id) const { return graph_.node(id).outputs.front(); }
  [[nodiscard]] bool is_traced_copy(NodeId id) const {
    return graph_.node(id).layer.copy() != nullptr && traced_.contains(output_of(id));
  }

  const TracedChannels* channels_of(ValueId id) {
    if (traced_.contains(id)) return &traced_[id];
    const Value& value = graph_.value(id);
    if (!value.producer) return nullptr;
    const Layer& layer = graph_.node(*value.producer).layer;
    if (layer.convolution() == nullptr || layer.channels_first() || value.info.shape.size() < 3)
      return nullptr;
    return &(traced_[id] = own_channels(id, value.info.shape));
  }

  std::vector<Shuffle> find_shuffles() {
    DisjointSets sets(graph_.value_count());
    for (const NodeId id : graph_.nodes()) {
      const Node& node = graph_.node(id);
      if (node.layer.copy() == nullptr) continue;
      std::vector<const TracedChannels*> inputs(node.inputs.size());
      std::ranges::transform(node.inputs, inputs.begin(),
                             [&](ValueId input) { return channels_of(input); });
      if (std::ranges::count(inputs, nullptr) > 0) continue;
      std::optional<TracedChannels> output = traced_through(node.layer, inputs);
      if (!output) continue;
      traced_[output_of(id)] = std::move(*output);
      for (const ValueId input : node.inputs) sets.join(input, output_of(id));
    }
    std::map<ValueId, Shuffle> by_leader;
    for (const NodeId id : graph_.nodes()) {
      if (!traced_.contains(output_of(id))) continue;
      Shuffle& shuffle = by_leader[sets.leader_of(output_of(id))];
      if (is_traced_copy(id)) {
        shuffle.copies.push_back(id);
      } else {
        shuffle.sources.push_back(output_of(id));
      }
    }
    std::vector<Shuffle> shuffles;
    shuffles.reserve(by_leader.size());
    for (auto& [leader, shuffle] : by_leader) shuffles.push_back(std::move(shuffle));
    return shuffles;
  }

  [[nodiscard]] std::vector<NodeId> outside_readers(ValueId id) const {
    std::vector<NodeId> readers = graph_.value(id).consumers;
    std::erase_if(readers, [&](NodeId reader) { return is_traced_copy(reader); });
    return readers;
  }

  [[nodiscard]] bool is_needed_outside(ValueId id) const {
    return graph_.value(id).is_kept || !outside_readers(id).empty();
  }

  // A lookup gives the channels last, which a convolution can take instead of first.
  [[nodiscard]] bool can_look_up(ValueId id) const {
    const Value& value = graph_.value(id);
    const TracedChannels& channels = traced_.at(id);
    if (!channels.are_first) return value.info.row_length() == std::ssize(channels.origins);
    const auto can_turn = [&](NodeId reader) {
      const Node& node = graph_.node(reader);
      const Convolution* conv = node.layer.convolution();
      return conv != nullptr && conv->input_channels_first && node.inputs.front() == id &&
             std::ranges::count(node.inputs, id) == 1 && conv->batch == channels.images &&
             conv->input_pixels() == channels.pixels;
    };
    const Shape& shape = value.info.shape;
    return !value.is_kept && shape.size() > 2 && shape[0] == channels.images &&
           shape[1] == std::ssize(channels.origins) &&
           std::ranges::all_of(outside_readers(id), can_turn);
  }

  // Without a reordering, views do better.
  [[nodiscard]] bool can_fuse(const Shuffle& shuffle) const {
    const auto reorders = [&](NodeId id) { return traced_.at(output_of(id)).are_reordered; };
    const auto is_replaceable = [&](NodeId id) {
      return !is_needed_outside(output_of(id)) || can_look_up(output_of(id));
    };
    return std::ranges::any_of(shuffle.copies, reorders) &&
           std::ranges::all_of(shuffle.copies, is_replaceable) &&
           std::ranges::none_of(shuffle.sources, [&](ValueId id) { return is_needed_outside(id); });
  }

  // Each starts on a vector. No one reads the gaps.
  ValueId place_side_by_side(const std::vector<ValueId>& sources) {
    TensorInfo info = graph_.value(sources.front()).info;
    if (sources.size() == 1) return sources.front();
    int64_t pitch = 0;
    for (const ValueId id : sources) {
      TensorInfo& source = graph_.value(id).info;
      source.view.offset = pitch;
      pitch += round_up(source.row_length(), kViewAlignment / size_of(info.dtype));
    }
    info.shape.back() = pitch;
    const ValueId whole = graph_.add_input(info);
    for (const ValueId id : sources) {
      graph_.value(id).home = whole;
      graph_.value(id).info.view.pitch = pitch;
    }
    return whole;
  }

  void turn_channels_last(ValueId id, const std::vector<NodeId>& readers) {
    Value& value = graph_.value(id);
    Shape& shape = value.info.shape;
    std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
    value.is_turned = true;
    for (const NodeId reader : readers) {
      Layer& layer = graph_.node(reader).layer;
      std::get<Convolution>(layer.operation).input_channels_first = false;
      layer.inputs.front().shape = shape;
    }
  }

  void make_lookup(NodeId id, ValueId whole) {
    const TracedChannels& channels = traced_.at(output_of(id));
    Tensor indices(DType::int32, {std::ssize(channels.origins)});
    for (int64_t i = 0; i < indices.size(); ++i) {
      const ChannelOrigin& origin = channels.origins[i];
      indices.set_integer(i, graph_.value(origin.value).info.view.offset + origin.channel);
    }
    const ValueId constant = graph_.add_constant(indices);
    const TensorInfo& cells = graph_.value(whole).info;
    const TensorInfo& output = graph_.value(output_of(id)).info;
    graph_.node(id).layer = {
        Signature{{cells, graph_.value(constant).info}, output, output.shape.size() - 1},
        Lookup{channels.images * channels.pixels, cells.row_length(), indices.size(), 1,
               tables_of(channels.origins)}};
    graph_.set_inputs(id, {whole, constant});
  }

  void fuse(const Shuffle& shuffle) {
    const ValueId whole = place_side_by_side(shuffle.sources);
    for (const NodeId id : shuffle.copies) {
      const ValueId output = output_of(id);
      if (!is_needed_outside(output)) {
        graph_.remove(id, std::ranges::min(graph_.value(output).consumers));
        continue;
      }
      if (traced_.at(output).are_first) turn_channels_last(output, outside_readers(output));
      make_lookup(id, whole);
    }
  }

  Graph& graph_;
  std::map<ValueId, TracedChannels> traced_;
};

}  // namespace

void fuse_shuffles(Graph& graph) { ShuffleFuser(graph).fuse_all(); }

}  // namespace convrun
