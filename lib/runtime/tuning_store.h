#pragma once

#include <optional>
#include <string>

#include "io/files.h"
#include "runtime/kernel_choice.h"

namespace convrun {

// The winners of `tune`, by device, driver and layer. Each is a file of its own, so that processes
// can tune side by side.
class TuningStore {
 public:
  TuningStore(const Path& cache, DeviceInfo device);

  // The stored winner, if its entry is readable and its variant is among the layer's choices. A
  // tuning that the variant no longer offers becomes the nearest one that it does. A fused
  // convolution that has no entry takes that of the convolution alone.
  [[nodiscard]] std::optional<Choice> find(const Layer& layer,
                                           const std::vector<Choice>& choices) const;
  // Returns the file.
  [[nodiscard]] Path save(const Layer& layer, const Choice& choice, double microseconds) const;

 private:
  [[nodiscard]] Path path_of(const Layer& layer) const;

  Path folder_;
  DeviceInfo device_;
};

// What of a layer bears on its speed. Stored entries are found by it, so it must never change.
std::string tuning_signature(const Layer& layer);

}  // namespace convrun
