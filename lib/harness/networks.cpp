#include "harness/networks.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/disjoint_sets.h"

namespace convrun {
namespace {

// What a sweep adds to the name of a model's layer.
std::string_view sweep_suffix_of(std::string_view name) {
  return name.substr(std::min(name.find('['), name.size()));
}

// A model is one network, even where only its input joins its layers.
void join_models(const Batch& batch, DisjointSets& sets) {
  std::set<std::string_view> names;
  for (size_t place = 0; place < batch.size(); ++place) {
    const Entry& entry = batch[place];
    if (!entry.in_model) continue;
    const bool goes_on = place > 0 && batch[place - 1].source == entry.source &&
                         !names.contains(entry.name) &&
                         sweep_suffix_of(batch[place - 1].name) == sweep_suffix_of(entry.name);
    if (goes_on) {
      sets.join(place, place - 1);
    } else {
      names.clear();
    }
    names.insert(entry.name);
  }
}

}  // namespace

std::vector<NetworkOutline> find_networks(const Batch& batch, const std::vector<Part>& parts) {
  DisjointSets sets = chains_of(batch);
  join_models(batch, sets);
  std::map<size_t, std::vector<size_t>> members;
  for (size_t place = 0; place < batch.size(); ++place)
    members[sets.leader_of(place)].push_back(place);
  std::erase_if(members, [&](const auto& set) {
    return set.second.size() < 2 && !batch[set.first].in_model;
  });
  std::map<std::string, int> networks_in;
  for (const auto& [leader, places] : members) ++networks_in[batch[leader].source];

  std::vector<NetworkOutline> networks;
  for (auto& [leader, places] : members) {
    const Entry& last = batch[places.back()];
    std::string name = std::filesystem::path(last.source).stem().string();
    if (networks_in[last.source] > 1) name += ":" + last.name;
    std::erase_if(places, [&](size_t place) { return parts[place] == Part::skipped; });
    if (!places.empty()) networks.push_back({name, std::move(places)});
  }
  return networks;
}

std::vector<bool> find_ends(const Batch& batch, const std::vector<Part>& parts) {
  const bool is_whole = std::ranges::count(parts, Part::selected) == std::ssize(parts);
  std::vector<bool> is_read(batch.size());
  std::vector<bool> ends(batch.size());
  for (size_t place = batch.size(); place-- > 0;) {
    if (parts[place] != Part::selected) continue;
    const Entry& entry = batch[place];
    ends[place] =
        entry.is_output || entry.is_result || (!is_read[place] && !(entry.in_model && is_whole));
    for (const size_t producer : entry.producers) is_read[producer] = true;
  }
  return ends;
}

}  // namespace convrun
