#pragma once

#include <deque>

#include "config/open_input.h"
#include "harness/file_row.h"
#include "harness/loader.h"
#include "harness/runner.h"
#include "harness/top_scores.h"

namespace convrun {

// All of a batch's layers, planned and bound once, for one input after another.
class LoadedNetwork {
 public:
  // `input` stands for those to come, and is empty if there are no readers. Throws what the first
  // layer that cannot be loaded does. The references must outlive it.
  LoadedNetwork(Batch batch, const std::vector<OpenInput::Reader>& readers, const Tensor& input,
                const TopRequest& top, Outputs& outputs, Backend& backend,
                const RunOptions& options);

  // What its layers said as they were loaded.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  // Never after a first run that failed.
  [[nodiscard]] bool takes(const Tensor& input) const;
  // `files` are those of the first output.
  void run(const Tensor& input, const GivenFiles& files, FileRow& row);

 private:
  void load_members();
  void run_step(size_t step, LayerResult& layer);

  Outputs& outputs_;
  const RunOptions& options_;
  std::vector<Part> parts_;
  std::vector<std::string> stems_;
  Loader loader_;
  std::deque<Member> members_;
  Member* result_ = nullptr;
  std::vector<Watcher> watchers_;  // of the result
  std::shared_ptr<Resident> input_;
  std::optional<Job> job_;
  bool has_run_ = false;
  std::vector<std::string> notes_;
};

}  // namespace convrun
