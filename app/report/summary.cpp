#include "report/summary.h"

#include <algorithm>

#include "report/phrases.h"

namespace convrun {
namespace {

constexpr size_t kNamed = 3;  // layers in a line

std::string count_line(const Record& record, Counts counts) {
  std::vector<std::string> statuses;
  for (const auto& [status, count] : counts.by_status)
    statuses.push_back(formatted("{} {}", count, kStatusNames.of(status)));
  if (counts.not_run > 0) statuses.push_back(formatted("{} not run", counts.not_run));
  std::vector<std::string> parts{join(statuses)};
  counts.by_evidence.erase(Evidence::compared);
  for (const auto& [evidence, count] : counts.by_evidence)
    parts.push_back(formatted("{} {}", count, caveat_of(evidence)));
  if (counts.total_us > 0) parts.push_back(duration(counts.total_us) + " in all");
  return formatted("{}: {}", counted(std::ssize(record.agenda.names), record.agenda.noun),
                   join(parts, "; "));
}

std::string slowest_line(const Record& record, double total_us) {
  std::vector<const LayerResult*> timed;
  for (const LayerResult& layer : record.layers) {
    if (layer.timing.runs > 0) timed.push_back(&layer);
  }
  if (timed.size() < 2 || total_us <= 0) return {};
  std::ranges::stable_sort(timed, std::greater(),
                           [](const LayerResult* layer) { return layer->timing.median; });
  std::vector<std::string> items;
  for (const LayerResult* layer : std::span(timed).first(std::min(kNamed, timed.size()))) {
    items.push_back(formatted("{} {} ({:.0f}%)", layer->name, duration(layer->timing.median),
                              100 * layer->timing.median / total_us));
  }
  return "slowest: " + join(items);
}

std::string least_accurate_line(const Record& record) {
  std::vector<std::string> items;
  const Listing ranking = ranking_of(record);
  for (const std::vector<std::string>& row : ranking.rows) {
    if (items.size() < kNamed) items.push_back(row[0] + " " + row[1]);
  }
  return items.empty() ? "" : "lowest SQNR: " + join(items);
}

// In a network, every layer after a wrong one is wrong too.
std::string mismatch_line(const Record& record) {
  const LayerResult* first = record.first_mismatch();
  if (first == nullptr) return {};
  std::string line = "the first that differs is " + first->name;
  if (!first->tensor.empty()) line += formatted(", which gives the model's \"{}\"", first->tensor);
  return record.agenda.noun == "layer" ? line + "; its operator is " + first->op : line;
}

}  // namespace

Counts counts_of(const Record& record) {
  Counts counts;
  counts.not_run = std::ssize(record.agenda.names);
  for (const LayerResult& layer : record.layers) {
    counts.by_status[layer.status()] += layer.counted_layers;
    if (!layer.error) counts.by_evidence[layer.evidence()] += layer.counted_layers;
    counts.not_run = std::max<int64_t>(counts.not_run - layer.counted_layers, 0);
    counts.total_us += layer.timing.median;
  }
  return counts;
}

Verdict verdict_of(const Record& record) {
  if (record.exit_status() != 0) return Verdict::failed;
  return counts_of(record).by_evidence.contains(Evidence::compared) ? Verdict::passed
                                                                    : Verdict::unchecked;
}

std::string verdict_line(const Record& record) {
  Counts counts = counts_of(record);
  switch (verdict_of(record)) {
    case Verdict::failed: return formatted("failed, with exit status {}", record.exit_status());
    case Verdict::passed:
      return formatted("passed: {} of {} compared, and none differs",
                       counts.by_evidence[Evidence::compared],
                       counted(std::ssize(record.agenda.names), record.agenda.noun));
    case Verdict::unchecked: break;
  }
  if (record.agenda.columns == Columns::plan) return "unchecked: a dry run computes nothing";
  if (record.unpaired) return "unchecked: --against ranks, and does not judge";
  const bool any_compared = std::ranges::any_of(record.layers, &LayerResult::was_judged);
  return any_compared ? "unchecked: all that was compared comes after a skipped operator"
                      : "unchecked: no output was held against a golden or the reference";
}

std::string heading_of(const Agenda& agenda) {
  if (!agenda.device) return {};
  const DeviceInfo& device = *agenda.device;
  if (device.type == DeviceType::reference) return "reference (plain C++)";
  return formatted("{} ({}, driver {}){}", device.name, kDeviceTypeNames.of(device.type),
                   device.driver, agenda.lacks_gpu ? "; there is no GPU" : "");
}

std::string line_for(const NetworkResult& network) {
  std::string line = formatted("network {}: {}", network.name, counted(network.layers, "layer"));
  if (network.launches > 0)
    line += formatted(" in {} launch{}", network.launches, network.launches == 1 ? "" : "es");
  if (network.device_bytes > 0)
    line += formatted(", {} MiB", amount(static_cast<double>(network.device_bytes) / 0x1p20));
  if (network.timing.runs > 0) line += formatted(", {} a pass", duration(network.timing.median));
  if (network.baseline_us) line += ", " + against_baseline(network.timing, *network.baseline_us);
  return line;
}

Listing ranking_of(const Record& record) {
  std::vector<std::pair<const LayerResult*, const Comparison*>> pairs;
  for (const LayerResult& layer : record.layers) {
    for (const Comparison& comparison : layer.comparisons) {
      if (comparison.pairing) pairs.emplace_back(&layer, &comparison);
    }
  }
  std::ranges::stable_sort(pairs, {}, [](const auto& pair) { return pair.second->sqnr_db; });
  Listing listing{{{"worst first"},
                   {"SQNR", true},
                   {"cosine", true},
                   {"saturated", true},
                   {"against"},
                   {"paired by"}},
                  {}};
  for (const auto& [layer, comparison] : pairs) {
    const Pairing& pairing = *comparison->pairing;
    listing.rows.push_back({layer->name, decibels(comparison->sqnr_db),
                            formatted("{:.5f}", comparison->cosine),
                            formatted("{:.2f}%", 100 * pairing.saturated), pairing.layer,
                            pairing.by_name ? "name" : "structure"});
  }
  return listing;
}

std::vector<std::string> unpaired_lines(const Record& record) {
  if (!record.unpaired) return {};
  const auto& [own, other] = *record.unpaired;
  if (own.empty() && other.empty()) return {"every tensor of both models has its pair"};
  std::vector<std::string> lines;
  if (!own.empty()) lines.push_back("could not pair " + some_of(own));
  if (!other.empty()) lines.push_back("could not pair the other model's " + some_of(other));
  return lines;
}

std::vector<std::string> warning_lines(const Record& record) {
  constexpr int64_t kMostWarnings = 10;
  std::vector<std::string> lines;
  int64_t count = 0;
  const auto add = [&](const auto& result) {
    for (const std::string& note : result.notes) {
      if (note.starts_with("warning: ") && ++count <= kMostWarnings)
        lines.push_back(formatted("{}: {}", result.name, note));
    }
  };
  std::ranges::for_each(record.layers, add);
  std::ranges::for_each(record.networks, add);
  if (count > kMostWarnings)
    lines.push_back("and " + counted(count - kMostWarnings, "more warning"));
  return lines;
}

std::vector<std::string> summary_lines(const Record& record) {
  if (record.agenda.names.size() < 2) return {};
  const Counts counts = counts_of(record);
  std::vector<std::string> lines{count_line(record, counts), slowest_line(record, counts.total_us),
                                 least_accurate_line(record), mismatch_line(record)};
  std::erase(lines, "");
  return lines;
}

}  // namespace convrun
