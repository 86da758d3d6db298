// `compare` of two JSON reports.

#include <algorithm>
#include <cmath>
#include <map>

#include "commands.h"
#include "exit_status.h"
#include "harness/stored_report.h"
#include "report/json_values.h"
#include "report/listing.h"
#include "report/markup.h"
#include "report/phrases.h"
#include "report/terminal.h"

namespace convrun {
namespace {

struct Race {
  StoredRow a, b;

  [[nodiscard]] double speedup() const { return a.timing.median / b.timing.median; }
  [[nodiscard]] bool is_fair() const { return a.is_right && b.is_right; }
  // A single sample says nothing of the noise.
  [[nodiscard]] bool knows_noise() const { return a.timing.runs > 1 && b.timing.runs > 1; }
  // As a share of the faster time. The maxima are left out, since one interruption makes them.
  [[nodiscard]] double noise() const {
    constexpr double kBetweenProcesses = 0.02;
    const double spread = a.timing.median - a.timing.min + b.timing.median - b.timing.min;
    return std::max(spread / std::min(a.timing.median, b.timing.median), kBetweenProcesses);
  }
  [[nodiscard]] double margin() const { return std::max(speedup(), 1 / speedup()); }
  [[nodiscard]] bool is_clear() const { return knows_noise() && margin() - 1 > noise(); }
  [[nodiscard]] std::string winner() const {
    return !is_fair() || !is_clear() ? "neither" : speedup() > 1 ? "B" : "A";
  }
  [[nodiscard]] std::string verdict() const {
    if (!is_fair()) return formatted("{} is wrong", a.is_right ? "B" : "A");
    if (!knows_noise()) return "noise unknown";
    return is_clear() ? formatted("{} wins by {:.2f}x", winner(), margin()) : "within the noise";
  }
};

struct Races {
  std::vector<Race> layers, networks;
  std::vector<std::string> only_a, only_b;

  [[nodiscard]] int64_t wins_of(std::string_view side) const {
    return std::ranges::count(layers, side, &Race::winner);
  }
  [[nodiscard]] int64_t fair() const { return std::ranges::count_if(layers, &Race::is_fair); }
  [[nodiscard]] double geometric_mean() const {
    double sum = 0;
    for (const Race& race : layers) sum += race.is_fair() ? std::log(race.speedup()) : 0;
    return std::exp(sum / static_cast<double>(fair()));
  }
};

// The type may differ, since two forms of a model are worth comparing. Equal rows go in order.
std::vector<Race> line_up(const std::vector<StoredRow>& a, const std::vector<StoredRow>& b,
                          Races& races) {
  const auto key = [](const StoredRow& row) { return std::pair(row.name, row.shapes); };
  std::multimap<std::pair<std::string, std::string>, StoredRow> waiting;
  for (const StoredRow& row : b) waiting.emplace(key(row), row);
  std::vector<Race> paired;
  for (const StoredRow& row : a) {
    const auto [first, end] = waiting.equal_range(key(row));
    if (first == end) {
      races.only_a.push_back(row.name);
    } else {
      paired.push_back({row, waiting.extract(first).mapped()});
    }
  }
  for (const auto& entry : waiting) races.only_b.push_back(entry.second.name);
  return paired;
}

Listing listing_of(const Races& races) {
  Listing listing{
      {{"layer"}, {"A", true}, {"B", true}, {"speed-up", true}, {"noise", true}, {"verdict"}}, {}};
  const auto add = [&](const Race& race, const std::string& name) {
    listing.rows.push_back({name, duration(race.a.timing.median), duration(race.b.timing.median),
                            formatted("{:.2f}x", race.speedup()),
                            race.knows_noise() ? formatted("{:.0f}%", 100 * race.noise()) : "-",
                            race.verdict()});
  };
  for (const Race& race : races.layers) add(race, race.a.name);
  for (const Race& race : races.networks) add(race, "network " + race.a.name);
  return listing;
}

std::vector<std::string> conclusions_of(const Races& races) {
  std::vector<std::string> lines;
  if (!races.only_a.empty())
    lines.push_back("timed only in A, with these shapes: " + some_of(races.only_a));
  if (!races.only_b.empty())
    lines.push_back("timed only in B, with these shapes: " + some_of(races.only_b));
  if (!std::ranges::all_of(races.layers, &Race::knows_noise))
    lines.emplace_back("where a layer ran once its noise is unknown: use bench");
  const auto is_unchecked = [](const Race& race) {
    return race.a.is_unchecked_edit || race.b.is_unchecked_edit;
  };
  if (std::ranges::any_of(races.layers, is_unchecked))
    lines.emplace_back("an edited kernel was not checked, and may be wrong: add --check");
  lines.push_back(formatted("{}: A wins {}, B wins {}, and neither {}",
                            counted(std::ssize(races.layers), "layer"), races.wins_of("A"),
                            races.wins_of("B"), races.wins_of("neither")));
  if (races.fair() > 0) {
    lines.push_back(formatted("B is {:.2f}x as fast as A (geometric mean of {})",
                              races.geometric_mean(), counted(races.fair(), "layer")));
  }
  return lines;
}

std::string races_as_json(const Races& races, const StoredReport& a, const StoredReport& b) {
  const auto list = [](const std::vector<Race>& all) {
    JsonObject items = JsonObject::array();
    for (const Race& race : all) {
      items.push_back({{"name", race.a.name},
                       {"a_us", race.a.timing.median},
                       {"b_us", race.b.timing.median},
                       {"speedup", race.speedup()},
                       {"noise", race.knows_noise() ? JsonObject(race.noise()) : JsonObject()},
                       {"beyond_noise", race.is_clear()},
                       {"winner", race.winner()},
                       {"both_right", race.is_fair()}});
    }
    return items;
  };
  const JsonObject report{{"format_version", 1},
                          {"version", CONVRUN_VERSION},
                          {"devices", {a.device, b.device}},
                          {"layers", list(races.layers)},
                          {"networks", list(races.networks)},
                          {"only_a", races.only_a},
                          {"only_b", races.only_b},
                          {"geometric_mean", races.geometric_mean()}};
  return json_text(report);
}

}  // namespace

int compare_reports(const CompareArguments& arguments) {
  const ReportOptions& options = arguments.report;
  if (!options.csv.empty() || !options.junit.empty() || !options.html.empty() ||
      !options.heat_map.empty() || arguments.tolerance.any() || options.strict) {
    throw Error("two reports take only --json, --markdown and --quiet",
                "To fail a slower layer, use bench --baseline with --max-slowdown.");
  }
  const StoredReport a = read_stored_report(arguments.actual);
  const StoredReport b = read_stored_report(arguments.expected);
  Races races;
  races.layers = line_up(a.layers, b.layers, races);
  races.networks = line_up(a.networks, b.networks, races);
  if (races.layers.empty() && races.networks.empty()) {
    throw Error("the two reports have timed no layer in common",
                "Make both with bench --json on the same layers.");
  }
  FileClaims claims;
  claims.will_read(arguments.actual);
  claims.will_read(arguments.expected);
  claims.claim(options.markdown, "--markdown");

  const std::vector<std::string> sides{
      formatted("A: {}, on {}", arguments.actual.string(), a.device),
      formatted("B: {}, on {}", arguments.expected.string(), b.device)};
  if (options.json) {
    print_line(races_as_json(races, a, b));
  } else {
    for (const std::string& line : sides) print_paragraph(line);
    if (!options.quiet) listing_of(races).print();
    for (const std::string& line : conclusions_of(races)) print_paragraph(line);
  }
  if (options.markdown.empty()) return kExitOk;
  std::string text = std::string(kMarkdownStart) + "## convrun: two reports\n\n";
  for (const std::vector<std::string>& lines : {sides, conclusions_of(races)}) {
    for (const std::string& line : lines) text += "- " + markdown_text(line) + "\n";
  }
  write_file(options.markdown, text + "\n" + listing_of(races).in_markdown());
  return kExitOk;
}

}  // namespace convrun
