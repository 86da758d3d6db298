// Makes an ONNX graph a plain list of operators, in an order in which they can run.

#include <queue>

#include "models/onnx/rewrites.h"

namespace convrun {
namespace {

class Inliner {
 public:
  explicit Inliner(const OnnxModel& model) : functions_(model.functions) {}

  void add(OnnxNode node, int depth) {
    // Several functions of one name are overloads, whose calls stay unsupported.
    if (functions_.count(node.type) != 1) {
      nodes_.push_back(std::move(node));
      return;
    }
    const OnnxFunction& function = functions_.find(node.type)->second;
    constexpr int kDeepest = 64;
    constexpr size_t kMostInlined = 1 << 18;
    inlined_ += function.nodes.size() + 1;
    if (depth > kDeepest || inlined_ > kMostInlined) {
      throw damaged("its functions call themselves, or expand to over 2^18 operators");
    }
    const size_t call = inlined_;
    std::map<std::string, std::string> outer{{"", ""}};
    for (size_t i = 0; i < function.inputs.size(); ++i) outer[function.inputs[i]] = node.input(i);
    for (size_t i = 0; i < std::min(function.outputs.size(), node.outputs.size()); ++i) {
      if (!node.outputs[i].empty()) outer[function.outputs[i]] = node.outputs[i];
    }
    for (OnnxNode inner : function.nodes) {
      inner.index = node.index;
      for (std::vector<std::string>* names : {&inner.inputs, &inner.outputs}) {
        for (std::string& name : *names) {
          name =
              outer.contains(name) ? outer[name] : formatted("{}{}call{}", name, kHiddenMark, call);
        }
      }
      inner.attributes = bound_attributes(inner, node, function);
      add(std::move(inner), depth + 1);
    }
  }

  std::vector<OnnxNode> nodes() && { return std::move(nodes_); }

 private:
  // One that neither the call nor the function gives is left out.
  static std::map<std::string, OnnxAttribute> bound_attributes(const OnnxNode& inner,
                                                               const OnnxNode& call,
                                                               const OnnxFunction& function) {
    std::map<std::string, OnnxAttribute> attributes;
    for (const auto& [name, value] : inner.attributes) {
      if (value.reference.empty()) {
        attributes[name] = value;
      } else if (call.has(value.reference)) {
        attributes[name] = call.attribute(value.reference);
      } else if (function.defaults.contains(value.reference)) {
        attributes[name] = function.defaults.at(value.reference);
      }
    }
    return attributes;
  }

  const std::multimap<std::string, OnnxFunction>& functions_;
  std::vector<OnnxNode> nodes_;
  size_t inlined_ = 0;
};

}  // namespace

void inline_functions(OnnxModel& model) {
  Inliner inliner(model);
  for (OnnxNode& node : model.nodes) inliner.add(std::move(node), 0);
  model.nodes = std::move(inliner).nodes();
}

void sort_nodes(OnnxModel& model) {
  const size_t count = model.nodes.size();
  std::map<std::string, size_t> makers;
  for (size_t position = 0; position < count; ++position) {
    for (const std::string& name : model.nodes[position].outputs) makers.emplace(name, position);
  }
  makers.erase("");
  std::vector<std::vector<size_t>> readers(count);
  std::vector<int64_t> awaited(count);
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t position = 0; position < count; ++position) {
    for (const std::string& name : model.nodes[position].inputs) {
      if (!makers.contains(name)) continue;
      readers[makers[name]].push_back(position);
      ++awaited[position];
    }
    if (awaited[position] == 0) ready.push(position);
  }
  std::vector<OnnxNode> sorted;
  while (!ready.empty()) {
    const size_t position = ready.top();
    ready.pop();
    sorted.push_back(std::move(model.nodes[position]));
    for (const size_t reader : readers[position]) {
      if (--awaited[reader] == 0) ready.push(reader);
    }
  }
  if (sorted.size() != count) throw damaged("its operators read each other's outputs in a circle");
  model.nodes = std::move(sorted);
}

}  // namespace convrun
