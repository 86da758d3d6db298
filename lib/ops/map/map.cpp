#include "ops/map/map.h"

#include <algorithm>

namespace convrun {

MapStep step_of(const Signature& signature, MapFunction function) {
  MapStep step{signature, std::move(function), {}};
  for (size_t i = 0; i < step.inputs.size(); ++i) step.sources.push_back({Source::Kind::input, i});
  return step;
}

void append_steps(Map& map, const Map& later, const std::vector<Source>& inputs) {
  const size_t first_step = map.steps.size();
  for (MapStep step : later.steps) {
    for (Source& source : step.sources) {
      if (source.kind == Source::Kind::input) {
        source = inputs[source.index];
      } else {
        source.index += source.kind == Source::Kind::step ? first_step : map.constants.size();
      }
    }
    map.steps.push_back(std::move(step));
  }
  map.constants.insert(map.constants.end(), later.constants.begin(), later.constants.end());
  for (const size_t step : later.side_steps) map.side_steps.push_back(first_step + step);
}

int64_t row_means_in(const Map& map) {
  return std::ranges::count_if(map.steps,
                               [](const MapStep& step) { return step.as<RowMean>() != nullptr; });
}

bool is_by_channel(const Tensor& constant, size_t rank, size_t channel_axis) {
  return constant.empty() || constant.size() == 1 ||
         with_rank(constant.shape(), rank)[channel_axis] == constant.size();
}

}  // namespace convrun
