#include "support/catch.h"
#include "support/program.h"

namespace convrun::test {

// Their layers are tested on the device elsewhere, where they cost fewer programs.
TEST_CASE("operators give what their frameworks gave", "[program][models]") {
  const std::vector<Path> models =
      list_folder(std::filesystem::absolute("test/operators"), {".onnx", ".tflite"});
  REQUIRE(models.size() > 50);
  for (const Path& model : models) {
    const Outcome outcome = Scratch().run(
        formatted("run '{0}' --input '{0}.npz:x' --expect '{0}.npz:y'{1}", model.string(),
                  model.extension() == ".tflite" ? " --rounding litert" : ""));
    INFO(model.filename().string() << outcome.out << outcome.err);
    CHECK(outcome.status == 0);
  }
}

}  // namespace convrun::test
