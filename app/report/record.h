#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/result.h"
#include "plan/device_info.h"

namespace convrun {

enum class Columns { timing, benchmark, plan, comparison };

// What a run is about to do.
struct Agenda {
  std::string subject;  // the files that were named
  Columns columns = Columns::timing;
  std::optional<DeviceInfo> device;
  bool lacks_gpu = false;  // and so took this device
  std::string_view noun = "layer";
  std::vector<std::string> names;  // of the layers to come
  bool owes_comparison = true;     // under --strict
  bool lists_networks = false;     // the JSON report then has `networks`, even if there is none
};

// All that a run's reports are made from.
struct Record {
  Agenda agenda;
  std::vector<LayerResult> layers;
  std::vector<NetworkResult> networks;
  std::vector<Error> errors;         // that are no layer's and no network's
  std::optional<Unpaired> unpaired;  // under --against
  std::string rerun;                 // the command for the first layer that differs

  [[nodiscard]] int exit_status() const;
  [[nodiscard]] const LayerResult* first_mismatch() const;
  // Rows for the formats that have only rows: the networks that failed by themselves, and the
  // errors.
  [[nodiscard]] std::vector<LayerResult> other_failures() const;
};

}  // namespace convrun
