#include <algorithm>
#include <set>

#include "graph/copies.h"
#include "graph/deferred_rescale.h"
#include "graph/passes.h"

namespace convrun {
namespace {

// A place for a value: within the bytes of another.
struct Place {
  ValueId home = 0;
  View view;

  bool operator==(const Place&) const = default;
};

Place place_of(const Value& value) { return {value.home, value.info.view}; }

// Where `part` lies if its elements, in order, are those of this box of `whole`. Nothing where no
// view says that.
std::optional<Place> place_within(const Value& whole, const Shape& box, const Strided& side,
                                  const Value& part) {
  const int64_t row = part.info.row_length();
  const bool is_one_run = is_in_order(box, {0, side.strides});
  if (!is_one_run &&
      (box.size() != 2 || box[1] != row || side.strides[1] != 1 || side.strides[0] < row))
    return std::nullopt;
  View view{side.offset, is_one_run ? row : side.strides[0]};
  const bool has_one_row = part.info.size() == row;
  if (whole.info.view.pitch != 0) {
    const int64_t whole_row = whole.info.row_length();
    if (view.offset % whole_row + row > whole_row || (!has_one_row && view.pitch % whole_row != 0))
      return std::nullopt;
    view = {view.offset / whole_row * whole.info.view.pitch + view.offset % whole_row,
            view.pitch / whole_row * whole.info.view.pitch};
  }
  view.offset += whole.info.view.offset;
  if (view.pitch == row || has_one_row) view.pitch = 0;
  const int64_t alignment = kViewAlignment / size_of(part.info.dtype);
  if (view.offset % alignment != 0) return std::nullopt;
  if (view.pitch != 0 && (part.is_kept || (view.pitch | row) % alignment != 0)) return std::nullopt;
  return Place{whole.home, view};
}

void move_to(Value& value, const Place& place) {
  value.home = place.home;
  value.info.view = place.view;
}

// Where each piece's input would have to lie, for the output to be complete with no copy.
std::optional<std::vector<Place>> places_in(const Value& output, const Graph& graph,
                                            const Node& node,
                                            const std::vector<CopyPiece>& pieces) {
  std::vector<Place> places;
  std::set<ValueId> seen;
  for (const CopyPiece& piece : pieces) {
    const ValueId id = node.inputs[piece.input];
    const Value& input = graph.value(id);
    const bool is_whole =
        is_in_order(piece.shape, piece.from) && element_count(piece.shape) == input.info.size();
    const auto place = is_whole ? place_within(output, piece.shape, piece.to, input) : std::nullopt;
    if (!place || !input.producer || !seen.insert(id).second) return std::nullopt;
    places.push_back(*place);
  }
  return places;
}

// Producers write into place. A reshape passes on the place that a later concat gave it.
bool gather_inputs(Graph& graph, const Node& node, const std::vector<CopyPiece>& pieces) {
  const Value& output = graph.value(node.outputs.front());
  if (pieces.size() == 1 && output.home == node.outputs.front()) return false;
  const auto places = places_in(output, graph, node, pieces);
  const auto has_own_bytes = [&](ValueId id) { return graph.value(id).home == id; };
  if (!places || !std::ranges::all_of(node.inputs, has_own_bytes)) return false;
  for (size_t i = 0; i < pieces.size(); ++i)
    move_to(graph.value(node.inputs[pieces[i].input]), (*places)[i]);
  return true;
}

// A later concat may have put these inputs side by side already, as in a DenseNet.
bool span_inputs(Graph& graph, const Node& node, const std::vector<CopyPiece>& pieces) {
  const ValueId id = node.outputs.front();
  Value output = graph.value(id);
  if (pieces.size() == 1 || output.home != id) return false;
  move_to(output, place_of(graph.value(node.inputs[pieces.front().input])));
  const int64_t pitch = output.info.view.pitch;
  if (pitch != 0 && (output.is_kept || pitch < output.info.row_length())) return false;
  if (pitch == output.info.row_length()) output.info.view.pitch = 0;
  const auto places = places_in(output, graph, node, pieces);
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (!places || (*places)[i] != place_of(graph.value(node.inputs[pieces[i].input])))
      return false;
  }
  graph.value(id) = output;
  return true;
}

// Consumers read a view.
bool view_input(Graph& graph, const Node& node, const std::vector<CopyPiece>& pieces) {
  Value& output = graph.value(node.outputs.front());
  const CopyPiece& piece = pieces.front();
  if (pieces.size() > 1 || output.home != node.outputs.front() ||
      !is_in_order(piece.shape, piece.to))
    return false;
  const auto place =
      place_within(graph.value(node.inputs[piece.input]), piece.shape, piece.from, output);
  if (place) move_to(output, *place);
  return place.has_value();
}

// Whether a report on the free node's output would show all that the other node computes.
bool shows_all_of(const Graph& graph, const Node& free, NodeId other) {
  const Node& node = graph.node(other);
  const Value& computed = graph.value(node.outputs.front());
  int64_t elements = 0;
  bool has_it = false;
  for (const ValueId input : free.inputs) {
    const Value& value = graph.value(input);
    elements += value.info.size();
    has_it = has_it || (value.producer == other && value.info.size() == computed.info.size());
  }
  return has_it && elements == free.layer.output.size() && !node.is_free && !computed.is_kept;
}

// A node with nothing to do counts with its first reader. One whose output is kept counts with the
// node that completes it, if that can give up its name. Otherwise it stays.
void dissolve(Graph& graph, NodeId id, std::set<NodeId>& renamed) {
  const Node& node = graph.node(id);
  Value& output = graph.value(node.outputs.front());
  std::optional<NodeId> completer;
  for (const ValueId input : node.inputs)
    completer = std::max(completer, graph.value(input).producer);
  if (!output.is_kept && !output.consumers.empty()) {
    graph.remove(id, std::ranges::min(output.consumers));
  } else if (completer && shows_all_of(graph, node, *completer) &&
             renamed.insert(*completer).second) {
    graph.remove(id, completer);
  } else {
    return;
  }
  output.producer = completer;
}

}  // namespace

void place_views(Graph& graph) {
  const std::vector<NodeId> nodes = graph.nodes();
  for (const NodeId id : graph.nodes_backwards()) {
    Node& node = graph.node(id);
    std::optional<Layer> reader = rescaling_reader(graph, id);
    const std::vector<CopyPiece> pieces = reader ? pieces_of(node.layer) : plain_pieces(node.layer);
    node.is_free =
        !pieces.empty() && (gather_inputs(graph, node, pieces) || span_inputs(graph, node, pieces));
    if (node.is_free && reader)
      graph.node(graph.value(node.outputs.front()).consumers.front()).layer = std::move(*reader);
  }
  for (const NodeId id : nodes) {
    Node& node = graph.node(id);
    const std::vector<CopyPiece> pieces = plain_pieces(node.layer);
    if (!node.is_free && !pieces.empty()) node.is_free = view_input(graph, node, pieces);
  }
  std::set<NodeId> renamed;
  for (const NodeId id : nodes) {
    if (graph.node(id).is_free) dissolve(graph, id, renamed);
  }
}

}  // namespace convrun
