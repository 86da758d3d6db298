#include "runtime/arena.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "core/integers.h"

namespace convrun {
namespace {

// The free ranges of one buffer. The last runs to the largest size that the buffer may grow to.
class Gaps {
 public:
  explicit Gaps(int64_t capacity) { add(0, capacity); }

  // From the smallest gap that is large enough.
  std::optional<int64_t> take(int64_t bytes) {
    const auto found = by_size_.lower_bound({bytes, 0});
    if (found == by_size_.end()) return std::nullopt;
    const auto [size, offset] = *found;
    drop(offset);
    add(offset + bytes, size - bytes);
    return offset;
  }

  void give_back(int64_t offset, int64_t bytes) {
    if (by_offset_.contains(offset + bytes)) bytes += drop(offset + bytes);
    const auto after = by_offset_.lower_bound(offset);
    if (after != by_offset_.begin()) {
      const auto [start, size] = *std::prev(after);
      if (start + size == offset) {
        bytes += drop(start);
        offset = start;
      }
    }
    add(offset, bytes);
  }

 private:
  void add(int64_t offset, int64_t bytes) {
    if (bytes == 0) return;
    by_offset_[offset] = bytes;
    by_size_.emplace(bytes, offset);
  }
  int64_t drop(int64_t offset) {
    const int64_t bytes = by_offset_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  std::map<int64_t, int64_t> by_offset_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
};

}  // namespace

int64_t Arena::bytes() const {
  return std::accumulate(buffer_bytes.begin(), buffer_bytes.end(), int64_t{0});
}

Arena lay_out(const std::vector<Block>& blocks, int64_t alignment, int64_t most_bytes) {
  const auto room_of = [&](size_t block) { return round_up(blocks[block].bytes, alignment); };
  Arena arena;
  std::vector<Gaps> buffers;
  std::multimap<size_t, size_t> alive;  // by their last steps
  for (size_t block = 0; block < blocks.size(); ++block) {
    for (; !alive.empty() && alive.begin()->first < blocks[block].first_step;
         alive.erase(alive.begin())) {
      const size_t dead = alive.begin()->second;
      buffers[arena.places[dead].buffer].give_back(arena.places[dead].offset, room_of(dead));
    }
    std::optional<int64_t> offset;
    size_t buffer = 0;
    for (;; ++buffer) {
      if (buffer == buffers.size()) {
        buffers.emplace_back(std::max(most_bytes, room_of(block)));
        arena.buffer_bytes.push_back(0);
      }
      offset = buffers[buffer].take(room_of(block));
      if (offset) break;
    }
    arena.places.push_back({buffer, *offset, blocks[block].bytes});
    arena.buffer_bytes[buffer] =
        std::max(arena.buffer_bytes[buffer], *offset + blocks[block].bytes);
    alive.emplace(blocks[block].last_step, block);
  }
  return arena;
}

Arena lay_out_whole(const std::vector<Block>& blocks) {
  // The largest come first, so a buffer never has to grow.
  std::vector<size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t block) { return blocks[block].bytes; });
  Arena arena{std::vector<Arena::Place>(blocks.size()), {}};
  std::vector<std::map<size_t, size_t>> tenants;  // of each buffer: first steps, by last steps
  for (const size_t index : order) {
    const Block& block = blocks[index];
    const auto is_vacant = [&](const std::map<size_t, size_t>& steps) {
      const auto next = steps.lower_bound(block.first_step);
      return next == steps.end() || next->second > block.last_step;
    };
    auto buffer = std::ranges::find_if(tenants, is_vacant);
    if (buffer == tenants.end()) {
      buffer = tenants.emplace(buffer);
      arena.buffer_bytes.push_back(block.bytes);
    }
    buffer->emplace(block.last_step, block.first_step);
    arena.places[index] = {static_cast<size_t>(buffer - tenants.begin()), 0, block.bytes};
  }
  return arena;
}

}  // namespace convrun
