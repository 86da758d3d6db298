#include "harness/loaded_network.h"

#include <algorithm>
#include <utility>

#include "harness/rows.h"

namespace convrun {

LoadedNetwork::LoadedNetwork(Batch batch, const std::vector<OpenInput::Reader>& readers,
                             const Tensor& input, const TopRequest& top, Outputs& outputs,
                             Backend& backend, const RunOptions& options)
    : outputs_(outputs),
      options_(options),
      parts_(batch.size(), Part::selected),
      stems_(file_stems(batch)),
      loader_(std::move(batch), parts_, stems_, outputs, backend.device(), !options.dry_run) {
  load_members();
  OutputOptions watched;
  watch_top_scores(top, loader_.batch(), parts_, watched);
  watchers_ = watched.watchers[result_->place];

  if (!input.empty()) {
    input_ =
        std::make_shared<Resident>(Resident{{input.dtype(), input.shape(), {}}, input, nullptr});
  }
  for (const auto& [place, operand] : readers) {
    input_->info.quantization = members_[place].loaded.layer.inputs[operand].quantization;
    members_[place].operands[operand] = {input_, {}};
  }
  std::vector<const Member*> pointers;
  pointers.reserve(members_.size());
  for (const Member& member : members_) pointers.push_back(&member);
  job_.emplace(pointers, EarlierOutputs(), options.fuse, backend);
}

void LoadedNetwork::load_members() {
  NetworkInputs inputs;
  for (size_t place = 0; place < parts_.size(); ++place) {
    LayerResult failure;
    std::optional<Member> member = loader_.load(place, options_.fuse ? &inputs : nullptr, failure);
    if (!member) throw Error(*failure.error);
    std::ranges::move(std::exchange(member->loaded.notes, {}), std::back_inserter(notes_));
    members_.push_back(std::move(*member));
    if (members_.back().entry->is_result) result_ = &members_.back();
  }
  if (result_ == nullptr)
    throw Error("the model's first output was skipped", "Name another with --until.");
}

bool LoadedNetwork::takes(const Tensor& input) const {
  return has_run_ && input_ && input.dtype() == input_->info.dtype &&
         input.shape() == input_->info.shape;
}

void LoadedNetwork::run_step(size_t step, LayerResult& layer) {
  if (options_.dry_run) {
    job_->session().choose(step, layer);
    outputs_.require_goldens(job_->covered_by(step).back()->destinations);
    return;
  }
  has_run_ ? job_->session().run_again(step, layer) : job_->run(step, layer);
  job_->deliver(step, outputs_, layer);
}

void LoadedNetwork::run(const Tensor& input, const GivenFiles& files, FileRow& row) {
  Entry entry = *result_->entry;
  entry.given = files;
  result_->destinations =
      outputs_.claim(entry, result_->place, stems_[result_->place], result_->loaded);
  result_->destinations.watchers = watchers_;
  if (has_run_ && !options_.dry_run) job_->feed(input_, input);
  for (size_t step = 0; step < job_->step_count(); ++step) {
    const std::vector<const Member*> covered = job_->covered_by(step);
    LayerResult layer = row_for(covered, job_->layer_of(step));
    layer.is_dry_run = options_.dry_run;
    try {
      run_step(step, layer);
    } catch (const std::exception&) {
      throw loader_.current_error_in(covered);
    }
    row.add(std::move(layer), std::ranges::count(covered, result_) > 0);
  }
  has_run_ = true;
}

}  // namespace convrun
