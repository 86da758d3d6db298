#include "io/labels.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>

#include "core/error.h"

namespace convrun {
namespace {

using Labels = std::vector<std::string>;

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

Labels label_lines(std::string_view text) {
  Labels lines = split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n');
  for (std::string& line : lines) {
    std::erase(line, '\r');
    line = without_blanks(line);
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

// {"0": ["n01440764", "tench"]} becomes the line "0 tench".
Labels json_as_lines(const nlohmann::json& document) {
  Labels lines;
  for (const auto& [key, value] : document.items()) {
    const nlohmann::json& label = value.is_array() && !value.empty() ? value.back() : value;
    if (!label.is_string()) throw Error("is JSON, but no list of labels", "Put one on each line.");
    lines.push_back(key + " " + label.get<std::string>());
  }
  return lines;
}

// As Python prints a dictionary: {0: 'tench',
std::string_view without_python(std::string_view label) {
  for (const std::string_view end : {"',", "\",", "'}", "\"}"}) {
    if (label.size() > 2 && label.front() == end.front() && label.ends_with(end))
      return label.substr(1, label.size() - 3);
  }
  return label;
}

// Nothing unless every line starts with its own index. Those may count from 1, and have gaps if
// they count from 0. "20 km/h" and "30 km/h" are labels as they are.
std::optional<Labels> by_their_indices(const Labels& lines) {
  std::map<size_t, std::string_view> found;
  for (std::string_view line : lines) {
    if (line.starts_with('{')) line.remove_prefix(1);
    size_t index = 0;
    const auto [end, failure] = std::from_chars(line.data(), line.data() + line.size(), index);
    line.remove_prefix(end - line.data());
    if (failure != std::errc() || line.find_first_of(" \t:,;.") != 0) return std::nullopt;
    const bool is_fraction = line.front() == '.' && !line.starts_with(". ");
    if (is_fraction || !found.emplace(index, without_blanks(line.substr(1))).second)
      return std::nullopt;
  }
  const size_t first = found.begin()->first;
  const size_t last = found.rbegin()->first;
  if (first == 0 ? last >= 2 * lines.size() : last != lines.size()) return std::nullopt;
  Labels labels(last - first + 1);
  for (const auto& [index, label] : found) labels[index - first] = without_python(label);
  return labels;
}

void drop_wordnet_id(std::string& label) {
  constexpr size_t kLength = 9;  // n01440764
  if (label.starts_with('n') && label.find_first_not_of("0123456789", 1) == kLength &&
      label.find_first_of(" \t:,;") == kLength) {
    label = std::string(without_blanks(std::string_view(label).substr(kLength + 1)));
  }
}

}  // namespace

Labels parse_labels(std::string_view text) {
  if (text.find('\0') != std::string_view::npos)
    throw Error("is UTF-16, or no text", "Save it as UTF-8, with a label on each line.");
  try {
    (void)nlohmann::json(text).dump();
  } catch (const nlohmann::json::type_error&) {
    throw Error("is not UTF-8", "Save it as UTF-8.");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const auto document = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  const Labels lines = document.is_structured() ? json_as_lines(document) : label_lines(text);
  if (lines.empty()) throw Error("has no labels", "Put one on each line.");
  const std::optional<Labels> indexed = by_their_indices(lines);
  if (!indexed && document.is_structured())
    throw Error("is JSON, but its keys are no indices", "Put a label on each line.");
  Labels labels = indexed.value_or(lines);
  std::ranges::for_each(labels, drop_wordnet_id);
  return labels;
}

Labels read_labels(const Path& path) {
  constexpr uint64_t kMostLabelBytes = uint64_t{16} << 20U;
  try {
    return parse_labels(as_text(read_file(path, kMostLabelBytes)));
  } catch (const Error& error) {
    throw error.in(path.string());
  }
}

Labels fit_labels(Labels labels, int64_t classes, std::vector<std::string>& notes) {
  constexpr int64_t kImageNet = 1000;
  const int64_t count = std::ssize(labels);
  if (count == classes) return labels;
  const std::string counts =
      formatted("the file has {}, and the output has {} classes", counted(count, "label"), classes);
  const bool has_background = lowercase(labels.front()).find("background") != std::string::npos;
  if (count == classes + 1 && (classes == kImageNet || has_background)) {
    notes.push_back(
        formatted("warning: {}. The first label, \"{}\", is taken for a background "
                  "class, and left out.",
                  counts, labels.front()));
    labels.erase(labels.begin());
  } else if (count == kImageNet && classes == count + 1 && !has_background) {
    notes.push_back(formatted("warning: {}. Class 0 is taken for a background class.", counts));
    labels.insert(labels.begin(), "background");
  } else {
    throw Error(counts, "Give this model's labels.").at("--labels");
  }
  return labels;
}

}  // namespace convrun
