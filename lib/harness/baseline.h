#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/result.h"
#include "io/files.h"
#include "plan/device_info.h"

namespace convrun {

// An earlier JSON report, to hold times against.
class Baseline {
 public:
  // Refuses a report from another device, or one that has timed none of `names`, and no network.
  Baseline(const Path& path, const DeviceInfo& device, const std::vector<std::string>& names,
           std::optional<double> max_slowdown_percent);

  // Sets the result's baseline time, and whether it is too slow. A layer that the baseline lacks,
  // or has with other shapes, gets a note.
  void judge(LayerResult& result);
  void judge(NetworkResult& result);

  // Throws if no layer could be held against it after all.
  void require_use() const;

 private:
  struct Entry {
    std::string tensors;
    double median_us;
  };

  // Those that share a name are taken in order.
  using Entries = std::multimap<std::string, Entry>;

  template <typename Result>
  void hold_against(Entries& entries, const std::string& tensors, std::string_view kind,
                    std::string_view difference, Result& result);

  Path path_;
  Entries entries_, networks_;
  std::optional<double> max_slowdown_percent_;
  bool was_used_ = false;
};

}  // namespace convrun
