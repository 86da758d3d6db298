#include "harness/given_files.h"

#include <algorithm>
#include <map>
#include <set>

#include "io/tensor_file.h"

namespace convrun {
namespace {

// The entries of one tensor: one for each combination of a sweep.
using Copies = std::vector<size_t>;

// Hands out the files of one flag.
class FileGiver {
 public:
  FileGiver(Batch& batch, const std::vector<Part>& parts, const FileFlags& flags, bool for_goldens)
      : batch_(batch), parts_(parts), flags_(flags), for_goldens_(for_goldens) {
    for (size_t place = 0; place < batch.size(); ++place) {
      const Entry& entry = batch[place];
      if (entry.is_result) outputs_[0].push_back(place);
      if (entry.output_place.value_or(0) > 0) outputs_[*entry.output_place].push_back(place);
      for (const std::string& name : names_of(entry)) named_[name].push_back(place);
    }
    for (auto& entry : named_) keep_one_layout(entry.second);
  }

  void give(std::vector<std::string>& notes) {
    std::vector<Path> unnamed;
    for (const std::string& text : for_goldens_ ? flags_.goldens : flags_.outputs) {
      if (text.empty() || text.back() == '=') throw refusal("the path is empty", "Name a file.");
      if (!give_by_name(text)) unnamed.emplace_back(text);
    }
    size_t next = 0;
    for (const Path& file : unnamed) {
      if (is_archive(file) && outputs_.size() > 1 && share(file, notes)) continue;
      while (outputs_.contains(next) && served_.contains(outputs_[next].front())) ++next;
      if (!outputs_.empty() && next > outputs_.rbegin()->first) {
        throw refusal(formatted("there is no output left for {}", file.string()),
                      "Give one file for each, or name its tensor, as NAME=FILE.");
      }
      give_to(outputs_.contains(next) ? outputs_[next] : Copies(), file);
    }
  }

 private:
  static std::set<std::string> names_of(const Entry& entry) {
    std::set<std::string> names{entry.name, entry.tensor, entry.alias};
    names.erase("");
    return names;
  }

  // Several layers may give a model's tensor, each in its own layout. An output's is the model's.
  void keep_one_layout(Copies& copies) const {
    const auto output = std::ranges::find_if(
        copies, [&](size_t place) { return batch_[place].output_place.has_value(); });
    const Entry& chosen = batch_[output == copies.end() ? copies.front() : *output];
    std::erase_if(copies, [&](size_t place) {
      return batch_[place].file_order != chosen.file_order ||
             batch_[place].output_place != chosen.output_place;
    });
  }

  [[nodiscard]] Error refusal(const std::string& problem, const std::string& remedy) const {
    return Error(problem, remedy).at(for_goldens_ ? "--expect" : "-o");
  }

  bool give_by_name(const std::string& text) {
    const size_t first = text.find('=');
    for (size_t at = first; at != std::string::npos; at = text.find('=', at + 1)) {
      if (!named_.contains(text.substr(0, at))) continue;
      give_to(named_.at(text.substr(0, at)), text.substr(at + 1));
      return true;
    }
    // A path may have an equals sign too.
    if (first == std::string::npos || !batch_.front().in_model || is_there(text) ||
        is_there(Path(text).parent_path())) {
      return false;
    }
    std::vector<std::string_view> names;
    for (const auto& [name, copies] : named_) {
      if (batch_[copies.front()].output_place) names.emplace_back(name);
    }
    throw refusal(formatted("no layer gives a tensor named \"{}\"", text.substr(0, first)),
                  suggest(text.substr(0, first), names));
  }

  // Says whether the archive served any output.
  bool share(const Path& archive, std::vector<std::string>& notes) {
    const bool is_read = for_goldens_ && (is_there(archive) || !flags_.updates_goldens);
    std::vector<std::string> keys = is_read ? keys_in(archive) : std::vector<std::string>();
    const size_t before = served_.size();
    for (const auto& [place, copies] : outputs_) {
      const Entry& entry = batch_[copies.front()];
      if (served_.contains(copies.front())) continue;
      // numpy.savez numbers the arrays that it is given without names.
      for (const std::string& key : {entry.alias, entry.tensor, formatted("arr_{}", place)}) {
        if (key.empty() || (is_read && std::erase(keys, key) == 0)) continue;
        give_to(copies, with_key(archive, key));
        break;
      }
    }
    if (served_.size() == before) return false;
    if (!keys.empty()) {
      notes.push_back(formatted("warning: no output is compared with {} of {}, such as \"{}\".",
                                counted(std::ssize(keys), "tensor"), archive.string(), keys[0]));
    }
    return true;
  }

  void give_to(Copies copies, Path file) {
    served_.insert(copies.begin(), copies.end());
    std::erase_if(copies, [&](size_t place) { return parts_[place] != Part::selected; });
    const std::string remedy = "Use --output-dir or --expect-dir.";
    if (copies.empty()) {
      throw refusal("is for a layer that is not selected, or was skipped", remedy);
    }
    // The layers of a sweep may share a golden.
    if (flags_.has_several_paths || (copies.size() > 1 && !for_goldens_)) {
      throw refusal("takes one config, and this run has several", remedy);
    }
    if (for_goldens_ && is_archive(file) && is_there(file)) {
      const std::set<std::string> names = names_of(batch_[copies.front()]);
      const std::vector<std::string> keys = keys_in(file);
      const auto key = std::ranges::find_first_of(keys, names);
      if (key != keys.end()) file = with_key(file, *key);
    }
    for (const size_t place : copies) {
      GivenFiles& given = batch_[place].given;
      (for_goldens_ ? given.goldens : given.outputs).push_back(file);
    }
  }

  Batch& batch_;
  const std::vector<Part>& parts_;
  const FileFlags& flags_;
  bool for_goldens_;
  std::map<size_t, Copies> outputs_;  // by their places among the file's outputs
  std::map<std::string, Copies> named_;
  std::set<size_t> served_;
};

}  // namespace

std::vector<std::string> give_files(Batch& batch, const std::vector<Part>& parts,
                                    const FileFlags& flags) {
  std::vector<std::string> notes;
  // A file that cannot be read has no names, and its own error says more than any here.
  if (batch.size() == 1 && batch.front().hides_layers) return notes;
  if (!flags.outputs.empty()) FileGiver(batch, parts, flags, /*for_goldens=*/false).give(notes);
  if (!flags.goldens.empty()) FileGiver(batch, parts, flags, /*for_goldens=*/true).give(notes);
  return notes;
}

}  // namespace convrun
