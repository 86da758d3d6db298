#pragma once

// A scratch folder, and the built program run in it as a user would run it.

#include <string>
#include <string_view>

#include "core/tensor.h"
#include "io/files.h"

namespace convrun::test {

// Empty where the variable is not set.
std::string environment(const char* name);

struct Outcome {
  int status = 0;
  std::string out, err;
};

// Empty at first, and removed with all it holds.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  Path operator/(const Path& name) const { return root_ / "work" / name; }

  // These create the folders that they need.
  void write(const Path& name, std::string_view text) const;
  void write(const Path& name, const Tensor& tensor) const;

  [[nodiscard]] bool has(const Path& name) const;
  [[nodiscard]] std::string text(const Path& name) const;
  [[nodiscard]] Tensor tensor(const Path& name) const;
  // The names in one of its folders, sorted, with a space between them.
  [[nodiscard]] std::string listing(const Path& folder) const;

  // A shell command, which finds `convrun` in its PATH and the repository in $REPOSITORY.
  [[nodiscard]] Outcome shell(const std::string& command) const;
  // `convrun ARGUMENTS`, on the reference unless they name a device.
  [[nodiscard]] Outcome run(const std::string& arguments) const;

 private:
  Path root_;
};

}  // namespace convrun::test
