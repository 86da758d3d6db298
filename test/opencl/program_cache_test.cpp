#include "opencl/program_cache.h"

#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

constexpr std::string_view kLayer = R"({"op": "conv2d", "pads": 1,
    "input": {"shape": [1,6,6,4]}, "weights": {"shape": [16,3,3,4]}})";

// The command, on the CPU with its cache in the scratch folder.
std::string checked_run(const std::string& options = "") {
  return "CONVRUN_CACHE_DIR=cache convrun run layer.json --device cpu --check " + options;
}

Path only_entry(const Scratch& scratch) {
  const std::vector<std::string> names = split(scratch.listing("cache/programs"), ' ');
  REQUIRE(names.size() == 1);
  return Path("cache/programs") / names.front();
}

}  // namespace

TEST_CASE("a cached program is found by its whole key", "[opencl]") {
  const Scratch scratch;
  const ProgramCache cache(scratch / "cache");
  const std::string binary("bi\0nary\n", 8);
  CHECK_FALSE(cache.find("key"));
  cache.save("key", binary);
  CHECK(cache.find("key") == binary);
  CHECK_FALSE(cache.find("kez"));

  // As if two keys had one hash.
  const Path first = only_entry(scratch);
  const std::string entry = scratch.text(first);
  std::filesystem::remove(scratch / first);
  cache.save("kez", binary);
  scratch.write(only_entry(scratch), entry);
  CHECK_FALSE(cache.find("kez"));
}

TEST_CASE("an entry that is cut or changed anywhere is not used", "[opencl]") {
  const Scratch scratch;
  const ProgramCache cache(scratch / "cache");
  cache.save("key", "binary");
  const Path file = only_entry(scratch);
  const std::string entry = scratch.text(file);
  for (size_t place = 0; place < entry.size(); ++place) {
    CAPTURE(place);
    scratch.write(file, entry.substr(0, place));
    CHECK_FALSE(cache.find("key"));
    std::string changed = entry;
    changed[place] ^= 1;
    scratch.write(file, changed);
    CHECK_FALSE(cache.find("key"));
  }
  cache.save("key", "binary");
  CHECK(cache.find("key") == "binary");
}

TEST_CASE("a cache without a usable folder keeps nothing", "[opencl]") {
  const Scratch scratch;
  scratch.write("file", "not a folder");
  for (const Path& folder : {Path(), scratch / "file"}) {
    const ProgramCache cache(folder);
    CHECK_FALSE(cache.is_writable());
    cache.save("key", "binary");
    CHECK_FALSE(cache.find("key"));
  }
}

TEST_CASE("shapes share a cached program, and a damaged one is rebuilt", "[program][cache]") {
  const Scratch scratch;
  scratch.write("layer.json", kLayer);
  REQUIRE(scratch.shell(checked_run()).status == 0);
  const Path file = only_entry(scratch);
  const auto written = std::filesystem::last_write_time(scratch / file);
  CHECK(scratch.shell(checked_run("--set 'input.shape=[2,9,5,4]' --set strides=2")).status == 0);
  CHECK(only_entry(scratch) == file);
  CHECK((std::filesystem::last_write_time(scratch / file) == written));

  const std::string entry = scratch.text(file);
  const std::string damaged = entry.substr(0, entry.size() - 1000);
  scratch.write(file, damaged);
  const Outcome outcome = scratch.shell(checked_run());
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  CHECK(scratch.text(file).size() > damaged.size());
}

TEST_CASE("many processes share one cache", "[program][cache]") {
  const Scratch scratch;
  scratch.write("layer.json", kLayer);
  const std::string crowd = formatted("for i in 1 2 3 4 5 6; do {} & done; wait", checked_run());
  // The second crowd unpacks the first one's entry into a driver's cache that is empty.
  for (const std::string before : {"", "export POCL_CACHE_DIR=\"$PWD/driver\"; "}) {
    const Outcome outcome = scratch.shell(before + crowd);
    CHECK(occurrences(outcome.out, "matches reference") == 6);
    CHECK(outcome.err.empty());
    CHECK(only_entry(scratch).extension() == ".bin");
  }
}

TEST_CASE("a home that cannot be written costs only time", "[program][cache]") {
  const Scratch scratch;
  scratch.write("layer.json", kLayer);
  scratch.write("home", "not a folder");
  const Outcome outcome = scratch.shell(
      "unset CONVRUN_CACHE_DIR XDG_CACHE_HOME POCL_CACHE_DIR; mkdir tmp; "
      "HOME=$PWD/home TMPDIR=$PWD/tmp convrun run layer.json --device cpu --check");
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  CHECK(scratch.listing("tmp").empty());
}

}  // namespace convrun::test
