#include "harness/outline.h"

#include "harness/rows.h"

namespace convrun {

std::vector<LayerResult> outline_rows(const Batch& batch) {
  std::vector<LayerResult> rows;
  std::vector<TensorInfo> stored(batch.size());
  for (const Entry& entry : batch) {
    try {
      std::vector<TensorInfo> produced;
      for (const size_t producer : entry.producers) {
        if (rows[producer].error) throw Error(*rows[producer].error);
        produced.push_back(stored[producer]);
      }
      Member member;
      member.entry = &entry;
      member.loaded = entry.load(produced);
      stored[rows.size()] = member.loaded.layer.output;
      rows.push_back(row_for(member));
    } catch (const std::exception&) {
      rows.emplace_back(row_for(entry)).error = current_error();
    }
  }
  return rows;
}

}  // namespace convrun
