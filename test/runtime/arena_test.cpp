#include "runtime/arena.h"

#include "core/random.h"
#include "support/catch.h"

namespace convrun::test {

TEST_CASE("a chain takes turns in two places, and joins the gaps that it leaves", "[runtime]") {
  const Arena arena =
      lay_out({{100, 0, 1}, {100, 1, 2}, {100, 2, 3}, {100, 3, 3}, {250, 4, 4}}, 64, 1 << 20);
  std::vector<int64_t> offsets;
  for (const Arena::Place& place : arena.places) offsets.push_back(place.offset);
  CHECK(offsets == std::vector<int64_t>{0, 128, 0, 128, 0});
  CHECK(arena.buffer_bytes == std::vector<int64_t>{250});
}

TEST_CASE("blocks that take turns in whole buffers share them with the larger ones", "[runtime]") {
  const Arena arena = lay_out_whole({{10, 0, 1}, {80, 1, 2}, {20, 2, 4}, {90, 3, 3}, {30, 4, 5}});
  std::vector<size_t> buffers;
  for (const Arena::Place& place : arena.places) buffers.push_back(place.buffer);
  CHECK(buffers == std::vector<size_t>{1, 0, 1, 0, 0});
  CHECK(arena.buffer_bytes == std::vector<int64_t>{90, 20});
}

TEST_CASE("living blocks never overlap, and keep the device's alignment and limit", "[runtime]") {
  constexpr int64_t kMostBytes = 4000;
  Dice dice(1);
  std::vector<Block> blocks;
  for (size_t step = 0; step < 300; ++step)
    blocks.push_back({dice.between(1, 1500), step, step + dice.between(0, 9)});
  const Arena arena =
      GENERATE(true, false) ? lay_out(blocks, 128, kMostBytes) : lay_out_whole(blocks);
  int64_t faults = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Arena::Place& own = arena.places[i];
    if (own.offset % 128 != 0 || own.offset + own.bytes > arena.buffer_bytes[own.buffer]) ++faults;
    for (size_t j = i + 1; j < blocks.size() && blocks[j].first_step <= blocks[i].last_step; ++j) {
      const Arena::Place& other = arena.places[j];
      if (own.buffer == other.buffer && own.offset < other.offset + other.bytes &&
          other.offset < own.offset + own.bytes)
        ++faults;
    }
  }
  CHECK(faults == 0);
  CHECK(arena.buffer_bytes.size() > 1);
  for (const int64_t bytes : arena.buffer_bytes) CHECK(bytes <= kMostBytes);
  // At most ten blocks live at once.
  CHECK(arena.bytes() <= 10 * 1536);
}

}  // namespace convrun::test
