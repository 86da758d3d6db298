#pragma once

// Lays blocks out so that those which are never alive together share bytes.

#include <cstddef>
#include <cstdint>
#include <vector>

namespace convrun {

// It is alive from its first step to its last, both included.
struct Block {
  int64_t bytes = 0;
  size_t first_step = 0;
  size_t last_step = 0;
};

struct Arena {
  struct Place {
    size_t buffer = 0;
    int64_t offset = 0;
    int64_t bytes = 0;
  };
  std::vector<Place> places;  // one for each block
  // One buffer, unless the device allows none so large.
  std::vector<int64_t> buffer_bytes;

  [[nodiscard]] int64_t bytes() const;
};

// The blocks come in the order of their first steps. One that is above `most_bytes` gets a buffer
// of its own.
Arena lay_out(const std::vector<Block>& blocks, int64_t alignment, int64_t most_bytes);

// The same where a buffer cannot be parted: blocks take turns in whole buffers.
Arena lay_out_whole(const std::vector<Block>& blocks);

}  // namespace convrun
