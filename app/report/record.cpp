#include "report/record.h"

#include <algorithm>

#include "exit_status.h"

namespace convrun {

int Record::exit_status() const {
  int status = kExitOk;
  const auto raise_by = [&status](const auto& outcomes) {
    for (const auto& outcome : outcomes) status = std::max(status, convrun::exit_status(outcome));
  };
  raise_by(layers);
  raise_by(networks);
  raise_by(errors);
  return status;
}

const LayerResult* Record::first_mismatch() const {
  const auto first = std::ranges::find(layers, Status::mismatch, &LayerResult::status);
  return first == layers.end() ? nullptr : &*first;
}

std::vector<LayerResult> Record::other_failures() const {
  std::vector<LayerResult> rows;
  for (const NetworkResult& network : networks) {
    if (!network.error && !network.is_slower) continue;
    LayerResult& row = rows.emplace_back();
    row.name = network.name;
    row.op = "network";
    row.source = network.source;
    row.error = network.error;
    row.timing = network.timing;
    row.baseline_us = network.baseline_us;
    row.is_slower = network.is_slower;
  }
  for (const Error& error : errors) {
    LayerResult& row = rows.emplace_back();
    row.name = row.source = "convrun";
    row.error = error;
  }
  return rows;
}

}  // namespace convrun
