#pragma once

// A scratch folder with what release 0.1.0 left: see README.md.

#include <nlohmann/json.hpp>

#include "support/program.h"

namespace convrun::test {

// Has all of data/, the generated models as models/, and the test images as images/.
struct Fixtures : Scratch {
  Fixtures() {
    using std::filesystem::copy_options;
    std::filesystem::copy("test/release/data", *this / "", copy_options::recursive);
    std::filesystem::copy("test/models/data", *this / "models", copy_options::recursive);
    std::filesystem::copy("test/io/data", *this / "images", copy_options::recursive);
  }

  // On the reference unless the arguments name a device. The shell leaves their * and [] alone.
  [[nodiscard]] Outcome replay(const std::string& arguments) const {
    return shell("set -f; CONVRUN_DEVICE=reference CONVRUN_CACHE_DIR=cache convrun " + arguments);
  }

  [[nodiscard]] nlohmann::json report(const std::string& arguments) const {
    return nlohmann::json::parse(replay(arguments + " --json").out);
  }

  [[nodiscard]] nlohmann::json stored(const Path& name) const {
    return nlohmann::json::parse(text(name));
  }

  [[nodiscard]] std::vector<std::string> lines(const Path& name) const {
    std::vector<std::string> all = split(text(name), '\n');
    std::erase(all, "");
    return all;
  }
};

}  // namespace convrun::test
