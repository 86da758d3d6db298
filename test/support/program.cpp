#include "support/program.h"

#include <sys/wait.h>

#include <cstdlib>
#include <set>

#include "io/tensor_file.h"

namespace convrun::test {
namespace {

// Read before OpenCL starts, since some loaders cut the variable at its first colon.
const std::string kListedDrivers = environment("OCL_ICD_FILENAMES");

std::string quoted(const Path& path) {
  return "'" + join(split(path.string(), '\''), R"('\'')") + "'";
}

std::string contents(const Path& path) { return std::string(as_text(read_file(path, INT32_MAX))); }

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "convrun-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make a scratch folder");
  root_ = pattern;
  create_folder(root_ / "work");
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

void Scratch::write(const Path& name, std::string_view text) const {
  create_folder((*this / name).parent_path());
  write_file(*this / name, text);
}

void Scratch::write(const Path& name, const Tensor& tensor) const {
  create_folder((*this / name).parent_path());
  write_tensor_file(*this / name, tensor);
}

bool Scratch::has(const Path& name) const { return std::filesystem::exists(*this / name); }

std::string Scratch::text(const Path& name) const { return contents(*this / name); }

Tensor Scratch::tensor(const Path& name) const { return read_tensor_file(*this / name, {}); }

std::string Scratch::listing(const Path& folder) const {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(*this / folder)) {
    names.insert(entry.path().filename());
  }
  return join(names, " ");
}

Outcome Scratch::shell(const std::string& command) const {
  const Path build = Path(CONVRUN_PROGRAM).parent_path();
  // A cache of the tests' own keeps the user's tuning out of them.
  const std::string script = formatted(
      "export PATH={}:\"$PATH\" REPOSITORY={} CONVRUN_CACHE_DIR={}; {} cd {} && ({}\n) </dev/null "
      ">../out 2>../err",
      quoted(build), quoted(CONVRUN_REPOSITORY), quoted(build / "test-cache"),
      kListedDrivers.empty()
          ? ""
          : formatted("export OCL_ICD_FILENAMES={};", quoted(Path(kListedDrivers))),
      quoted(root_ / "work"), command);
  const int status = std::system(script.c_str());
  return {WEXITSTATUS(status), contents(root_ / "out"), contents(root_ / "err")};
}

Outcome Scratch::run(const std::string& arguments) const {
  return shell("CONVRUN_DEVICE=reference convrun " + arguments);
}

}  // namespace convrun::test
