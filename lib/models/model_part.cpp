#include "models/model_part.h"

#include <algorithm>
#include <charconv>

#include "models/operand.h"

namespace convrun {
namespace {

ModelPart::End end_named(const ModelOutline& outline, const std::string& name) {
  if (outline.keys.contains(name)) return {outline.keys.at(name)};
  size_t index = 0;
  const char* rest = std::from_chars(name.data(), name.data() + name.size(), index).ptr;
  // A function's or a QLinear operator's parts share its index.
  const auto op = std::find_if(outline.operators.rbegin(), outline.operators.rend(),
                               [&](const ModelOutline::Operator& other) {
                                 return other.index == index && !other.outputs.empty();
                               });
  if (rest != name.data() && *rest == '_' && op != outline.operators.rend())
    return {op->outputs.front(), name};
  std::vector<std::string_view> names;
  for (const auto& entry : outline.keys) names.emplace_back(entry.first);
  throw Error("the model has no such layer or tensor", suggest(name, names)).at("--until", name);
}

void add_inner_input(const ModelOutline& outline, const std::string& text, ModelPart& part) {
  for (size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    const auto found = outline.keys.find(text.substr(0, at));
    if (found == outline.keys.end()) continue;
    if (std::ranges::count(outline.inputs, found->second) == 0) part.inner_inputs.insert(*found);
    return;
  }
}

void mark_needed(const ModelOutline& outline, ModelPart& part) {
  std::map<std::string, size_t> makers;
  for (size_t place = 0; place < outline.operators.size(); ++place) {
    for (const std::string& key : outline.operators[place].outputs) makers[key] = place;
  }
  makers.erase("");
  for (const auto& input : part.inner_inputs) makers.erase(input.second);
  std::vector<std::string> pending;
  for (const ModelPart::End& end : part.ends) pending.push_back(end.key);
  while (!pending.empty()) {
    const std::string key = pending.back();
    pending.pop_back();
    if (!part.needed_tensors.insert(key).second || !makers.contains(key)) continue;
    part.needs_operator[makers[key]] = true;
    std::ranges::copy(outline.operators[makers[key]].inputs, std::back_inserter(pending));
  }
}

}  // namespace

ModelPart choose_part(const ModelOutline& outline, const ModelOptions& options) {
  ModelPart part;
  for (const std::string& name : options.until) part.ends.push_back(end_named(outline, name));
  if (part.ends.empty()) {
    for (const std::string& key : outline.outputs) part.ends.push_back({key});
  }
  for (const std::string& text : options.inputs) add_inner_input(outline, text, part);
  part.is_cut = !options.until.empty() || !part.inner_inputs.empty();
  part.needs_operator.assign(outline.operators.size(), !part.is_cut);
  if (!part.is_cut) return part;
  mark_needed(outline, part);
  for (const auto& [name, key] : part.inner_inputs) {
    if (part.needed_tensors.contains(key)) continue;
    throw Error("no output depends on this tensor", "Name an earlier one, or change --until.")
        .at("--input", name);
  }
  return part;
}

}  // namespace convrun
