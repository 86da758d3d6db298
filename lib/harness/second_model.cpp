#include "harness/second_model.h"

#include <algorithm>
#include <set>

#include "harness/real_values.h"
#include "harness/tensor_pairs.h"
#include "models/network.h"

namespace convrun {
namespace {

struct ReadInputs {
  std::vector<Tensor> reals;
  std::vector<double> steps;  // their scales
  std::optional<Error> error;
};

ReadInputs read_inputs_of(const Path& model, const ModelOptions& options) {
  ReadInputs read;
  try {
    for (const Operand& input : read_model(model, options).inputs) {
      read.reals.push_back(real_values_of(input.fed(), input.info.quantization));
      read.steps.push_back(input.info.quantization.scale);
    }
  } catch (const Error& error) {
    read.error = error;
  }
  return read;
}

bool agree_within_a_step(const ReadInputs& first, const ReadInputs& second) {
  constexpr double kFloat16Step = 0x1p-10;
  if (first.reals.size() != second.reals.size()) return false;
  for (size_t i = 0; i < first.reals.size(); ++i) {
    const Tolerance tolerance{std::max(first.steps[i], second.steps[i]), kFloat16Step};
    if (!compare(first.reals[i], second.reals[i], tolerance).passed()) return false;
  }
  return true;
}

// The lowest value is no clipping where it stands for 0, as after a ReLU.
double saturated_share(const Tensor& tensor, Quantization quantization) {
  if (is_float(tensor.dtype())) return 0;
  const IntegerRange range = range_of(tensor.dtype());
  int64_t count = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t value = tensor.integer_at(i);
    if ((value == range.high || value == range.low) && value != quantization.zero_point) ++count;
  }
  return static_cast<double>(count) / static_cast<double>(tensor.size());
}

// As real values, in the order in which they are stored.
using KeptTensors = std::map<size_t, Tensor>;

void run_and_keep(Batch batch, Backend& backend, KeptTensors& kept) {
  RunOptions options;
  for (auto& [place, tensor] : kept) {
    options.outputs.watchers[place].emplace_back(
        [&slot = tensor](const Tensor& output, const TensorInfo& info, LayerResult& /*result*/) {
          slot = real_values_of(output, info.quantization);
        });
  }
  std::optional<Error> failure;
  const auto take = [&](const LayerResult& result) {
    failure = result.error;
    return !failure;
  };
  const std::vector<Part> parts(batch.size(), Part::selected);
  const std::vector<std::string> stems = file_stems(batch);
  run_batch(std::move(batch), parts, stems, backend, options, {}, {take, nullptr});
  if (failure) throw Error(*failure);
}

Watcher comparer(const std::shared_ptr<KeptTensors>& kept, const Entry& own, const Entry& other,
                 Counterpart pair) {
  const std::vector<size_t> none;
  return
      [kept, pair, model = other.source, pairing = Pairing{other.name, other.tensor, pair.by_name},
       own_order = pair.in_file_order ? own.file_order : none,
       other_order = pair.in_file_order ? other.file_order : none](
          const Tensor& output, const TensorInfo& info, LayerResult& result) {
        Comparison& comparison = result.comparisons.emplace_back(
            compare(in_file_order(real_values_of(output, info.quantization), own_order),
                    in_file_order(kept->at(pair.place), other_order), {}));
        comparison.against = model;
        comparison.pairing = pairing;
        comparison.pairing->saturated = saturated_share(output, info.quantization);
      };
}

}  // namespace

ModelOptions share_inputs(const Path& first, ModelOptions& options, const Path& second) {
  ModelOptions theirs = options;
  theirs.until.clear();
  theirs.rounding.reset();
  theirs.stand_ins.clear();
  const ReadInputs own = read_inputs_of(first, options);
  const ReadInputs other = read_inputs_of(second, theirs);
  if (own.error) {
    // As where a file of real values meets an 8-bit input.
    if (!other.error && !options.inputs.empty()) options.real_inputs = other.reals;
  } else if (other.error || !(options.has_image_flags() || agree_within_a_step(own, other))) {
    theirs.real_inputs = own.reals;
  }
  return theirs;
}

Unpaired watch_against(Batch other, Backend& backend, const Batch& batch,
                       const std::vector<Part>& parts, OutputOptions& options) {
  for (const Entry& entry : other) {
    if (entry.hides_layers) entry.load({});  // throws why
  }
  const std::vector<std::optional<Counterpart>> pairs = pair_tensors(batch, other);
  const auto kept = std::make_shared<KeptTensors>();
  Unpaired unpaired;
  for (size_t place = 0; place < batch.size(); ++place) {
    if (parts[place] != Part::selected) continue;
    if (pairs[place]) {
      kept->emplace(pairs[place]->place, Tensor());
      options.watchers[place].push_back(
          comparer(kept, batch[place], other[pairs[place]->place], *pairs[place]));
    } else if (!batch[place].tensor.empty()) {
      unpaired.own.push_back(batch[place].name);
    }
  }
  std::set<size_t> taken;
  for (const std::optional<Counterpart>& pair : pairs) {
    if (pair) taken.insert(pair->place);
  }
  for (size_t place = 0; place < other.size(); ++place) {
    if (!taken.contains(place) && !other[place].tensor.empty())
      unpaired.other.push_back(other[place].name);
  }
  if (kept->empty()) {
    throw Error("none of its tensors can be paired with a selected layer's",
                "Name another form of the same model.")
        .at("--against", other.front().source);
  }
  run_and_keep(std::move(other), backend, *kept);
  return unpaired;
}

}  // namespace convrun
