#include "harness/runner.h"

#include <algorithm>
#include <deque>

#include "harness/goldens.h"
#include "harness/loader.h"
#include "harness/networks.h"
#include "harness/rows.h"

namespace convrun {
namespace {

// A network's layers that have loaded, until its last has.
struct Gathering {
  const NetworkOutline* outline = nullptr;
  std::deque<Member> members;
  NetworkInputs inputs;
  Status status = Status::ok;  // the worst of its rows
  bool was_compared = false;   // one of its fused rows

  [[nodiscard]] std::vector<const Member*> pointers() const {
    std::vector<const Member*> all;
    all.reserve(members.size());
    for (const Member& member : members) all.push_back(&member);
    return all;
  }
};

class Runner {
 public:
  Runner(Batch batch, const std::vector<Part>& parts, const std::vector<std::string>& stems,
         Backend& backend, const RunOptions& options, FileClaims claims, const ResultSinks& sinks)
      : parts_(parts),
        stems_(stems),
        backend_(backend),
        options_(options),
        sinks_(sinks),
        outputs_(options.outputs, std::move(claims), std::ranges::count(parts, Part::selected) > 1),
        loader_(std::move(batch), parts, stems, outputs_, backend.device(), !options.dry_run),
        uses_left_(parts.size()) {
    for (size_t place = 0; place < parts.size(); ++place) {
      if (parts[place] == Part::skipped) continue;
      for (const size_t producer : loader_.batch()[place].producers) ++uses_left_[producer];
    }
    if (!options.fuse && !options.times_networks) return;
    outlines_ = find_networks(loader_.batch(), parts);
    for (const NetworkOutline& outline : outlines_) {
      const auto gathering = std::make_shared<Gathering>();
      gathering->outline = &outline;
      for (const size_t place : outline.places) network_of_[place] = gathering;
    }
  }

  void run() {
    for (size_t place = 0; place < parts_.size() && goes_on_; ++place) {
      if (parts_[place] == Part::skipped) continue;
      const auto found = network_of_.extract(place);
      Gathering* network = found ? found.mapped().get() : nullptr;
      if (network != nullptr && options_.fuse) {
        if (place == network->outline->places.front()) run_fused(*network);
        continue;
      }
      run_alone(place, network);
      if (network != nullptr && place == network->outline->places.back() && goes_on_)
        time_fused(*network);
    }
  }

 private:
  void report(LayerResult row, bool is_selected, Gathering* network) {
    row.is_dry_run = options_.dry_run;
    if (network != nullptr) {
      network->status = std::max(network->status, row.status());
      if (options_.fuse && row.evidence() == Evidence::compared) network->was_compared = true;
    }
    if (goes_on_ && (is_selected || row.error)) goes_on_ = sinks_.layer(std::move(row));
  }

  void run_step(Job& job, size_t step, LayerResult& row) {
    const std::vector<const Member*> covered = job.covered_by(step);
    const size_t last = covered.back()->place;
    row.stem = stems_[last];
    std::optional<size_t> culprit;
    for (const Member* member : covered)
      culprit = culprit ? culprit : loader_.culprit_for(member->place);
    if (culprit) {
      row.error = loader_.not_run(*culprit);
    } else {
      try {
        culprit = last;
        options_.dry_run ? job.session().choose(step, row) : job.run(step, row);
        // A lone layer's scratch makes room for its comparisons. A network runs again, as a whole.
        if (!options_.fuse) job.session().release();
        culprit.reset();
        options_.dry_run ? outputs_.require_goldens(covered.back()->destinations)
                         : job.deliver(step, outputs_, row);
      } catch (const std::exception&) {
        row.error = loader_.current_error_in(covered);
      }
    }
    for (const Member* member : covered)
      loader_.blame(member->place, loader_.culprit_for(member->place));
    for (const Member* member : job.given_by(step)) loader_.blame(member->place, culprit);
  }

  [[nodiscard]] Tensor golden_to_hand_on(const Member& member) const {
    if (!options_.isolates || options_.dry_run || uses_left_[member.place] == 0) return {};
    return golden_as_output(options_.outputs.expect_dir, stems_[member.place],
                            member.loaded.layer.output, member.entry->file_order);
  }

  void run_alone(size_t place, Gathering* network) {
    LayerResult row;
    if (std::optional<Member> member =
            loader_.load(place, network != nullptr ? &network->inputs : nullptr, row)) {
      row = row_for(*member);
      if (options_.fuse) row.fused = {row.name};
      const Tensor golden = golden_to_hand_on(*member);
      if (golden.empty() || member->is_selected) {
        Job job({&*member}, earlier_, /*fuses=*/false, backend_);
        run_step(job, 0, row);
        const auto described =
            std::make_shared<Resident>(Resident{member->loaded.layer.output, {}, nullptr});
        if (uses_left_[place] > 0) earlier_[place] = job.output() ? job.output() : described;
      }
      if (!golden.empty()) {
        earlier_[place] =
            std::make_shared<Resident>(Resident{member->loaded.layer.output, golden, nullptr});
        loader_.blame(place, std::nullopt);
      }
      if (network != nullptr) network->members.push_back(std::move(*member));
    }
    for (const size_t producer : loader_.batch()[place].producers) {
      if (--uses_left_[producer] == 0) earlier_.erase(producer);
    }
    report(std::move(row), parts_[place] == Part::selected, network);
  }

  void run_fused(Gathering& network) {
    std::deque<std::pair<size_t, LayerResult>> failed;
    for (const size_t place : network.outline->places) {
      LayerResult row;
      if (std::optional<Member> member = loader_.load(place, &network.inputs, row)) {
        network.members.push_back(std::move(*member));
      } else {
        row.fused = {row.name};
        failed.emplace_back(place, std::move(row));
      }
    }
    network.inputs.clear();
    // What a failed layer would have read is still computed, and checked.
    std::vector<bool> feeds_failure(failed.empty() ? 0 : parts_.size());
    for (const auto& failure : failed) {
      for (const size_t producer : loader_.batch()[failure.first].producers)
        feeds_failure[producer] = true;
    }
    for (Member& member : network.members)
      member.is_kept = member.is_kept || (!failed.empty() && feeds_failure[member.place]);

    const auto report_failures_before = [&](size_t place) {
      for (; !failed.empty() && failed.front().first < place; failed.pop_front())
        report(std::move(failed.front().second), true, &network);
    };
    Job job(network.pointers(), {}, /*fuses=*/true, backend_);
    for (size_t step = 0; step < job.step_count() && goes_on_; ++step) {
      const std::vector<const Member*> covered = job.covered_by(step);
      report_failures_before(covered.back()->place);
      LayerResult row = row_for(covered, job.layer_of(step));
      run_step(job, step, row);
      report(std::move(row), std::ranges::any_of(covered, &Member::is_selected), &network);
    }
    report_failures_before(SIZE_MAX);
    NetworkResult result = result_for(network);
    try {
      if (goes_on_ && result.status != Status::error) measure(job, result);
    } catch (const std::exception&) {
      result.error = current_error().in(result.source);
      result.status = Status::error;
    }
    if (goes_on_) goes_on_ = sinks_.network(std::move(result));
    network.members.clear();
  }

  // The layers have had their rows, so a failure here is only a warning, unless it is strict.
  void time_fused(Gathering& network) {
    NetworkResult result = result_for(network);
    try {
      if (result.status != Status::error) {
        Job job(network.pointers(), {}, /*fuses=*/true, backend_);
        LayerResult unreported;
        for (size_t step = 0; step < job.step_count() && !options_.dry_run; ++step)
          job.session().run(step, nullptr, unreported);
        measure(job, result);
      }
    } catch (const std::exception&) {
      if (options_.strict) {
        result.error = current_error().in(result.source);
        result.status = Status::error;
      } else {
        result.notes.push_back(
            formatted("warning: it could not be timed as a whole: {}", current_error().what()));
      }
    }
    goes_on_ = sinks_.network(std::move(result));
  }

  [[nodiscard]] NetworkResult result_for(const Gathering& network) const {
    NetworkResult result;
    result.name = network.outline->name;
    result.source = loader_.batch()[network.outline->places.front()].source;
    result.layers = std::ssize(network.outline->places);
    if (std::ssize(network.members) == result.layers) {
      result.input = row_for(network.members.front()).inputs.front();
      result.output = row_for(network.members.back()).output;
    }
    result.status = network.status;
    if (network.was_compared) result.evidence = Evidence::compared;
    if (options_.dry_run) result.evidence = Evidence::dry_run;
    return result;
  }

  void measure(Job& job, NetworkResult& result) const {
    job.session().describe(result);
    if (!options_.dry_run && job.step_count() > 0) job.session().time_passes(result);
  }

  const std::vector<Part>& parts_;
  const std::vector<std::string>& stems_;
  Backend& backend_;
  const RunOptions& options_;
  const ResultSinks& sinks_;
  Outputs outputs_;
  Loader loader_;
  std::vector<int> uses_left_;
  EarlierOutputs earlier_;
  std::vector<NetworkOutline> outlines_;
  std::map<size_t, std::shared_ptr<Gathering>>
      network_of_;  // by place, until that has had its turn
  bool goes_on_ = true;
};

}  // namespace

void run_batch(Batch batch, const std::vector<Part>& parts, const std::vector<std::string>& stems,
               Backend& backend, const RunOptions& options, FileClaims claims,
               const ResultSinks& sinks) {
  Runner(std::move(batch), parts, stems, backend, options, std::move(claims), sinks).run();
}

}  // namespace convrun
