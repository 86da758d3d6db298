#pragma once

#include "core/text.h"
#include "support/catch.h"
#include "support/project.h"

namespace convrun::test {

// The kernels of a run in k/, and a way to put another body in the place of one.
struct Workshop : Project {
  explicit Workshop(const std::string& arguments = "relu.json") {
    REQUIRE(shell(formatted("convrun run {} --dry-run --dump-kernels k", arguments)).status == 0);
  }

  // `body` runs in one work-item, in place of the built-in code. It has the floats `in` and `out`.
  void plant(const std::string& body, const Path& file = "k/relu.cl") const {
    std::string source = text(file);
    const size_t start = source.find('{', source.rfind("kernel void "));
    write(file, source.insert(start + 1, formatted("global float* in = (global float*)tensor0;"
                                                   "global float* out = (global float*)tensor1;"
                                                   "if (get_global_id(0) == 0) {{ {} }} return;",
                                                   body)));
  }
  [[nodiscard]] Outcome check(const std::string& flags = {}) const {
    return shell("convrun run relu.json --kernels-from k --check " + flags);
  }
};

}  // namespace convrun::test
