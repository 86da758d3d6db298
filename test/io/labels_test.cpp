#include "io/labels.h"

#include "core/text.h"
#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {

TEST_CASE("label files are read as people save them", "[io]") {
  const std::string text =
      GENERATE("tench\ngreat white, shark\n", "\xEF\xBB\xBFtench\r\ngreat white, shark\r\n\r\n",
               "tench\rgreat white, shark", "0 tench\n1  great white, shark",
               "1:great white, shark\n0:tench", "1\ttench\n2\tgreat white, shark",
               "0, tench\n1, great white, shark", "n01440764 tench\nn01484850 great white, shark",
               "0 n01440764 tench\n1 n01484850 great white, shark",
               "{0: 'tench',\n 1: \"great white, shark\"}", R"(["tench", "great white, shark"])",
               R"({"0": ["n01440764", "tench"], "1": ["n01484850", "great white, shark"]})");
  CAPTURE(text);
  CHECK(join(parse_labels(text), "|") == "tench|great white, shark");
}

TEST_CASE("numbers that are no indices stay in their labels", "[io]") {
  for (const std::string text : {"0\n1\n2", "20 km/h\n30 km/h", "0.5\n1.5", "1 cat\ndog", "a\n\nb"})
    CHECK(join(parse_labels(text), "\n") == text);
  CHECK(join(parse_labels("0 person\n1 bicycle\n3 car"), "|") == "person|bicycle||car");
  CHECK(error_of([] { parse_labels(std::string("\xFF\xFEx\0", 4)); }) == Containing{"UTF-16"});
  CHECK(error_of([] { parse_labels("avi\xF3n"); }) == Containing{"is not UTF-8"});
  CHECK(error_of([] { parse_labels("\n\n"); }) == Containing{"has no labels"});
}

TEST_CASE("a count of labels that does not fit is named", "[io]") {
  std::vector<std::string> notes;
  std::vector<std::string> labels(1000, "other");
  labels.front() = "tench";
  CHECK(fit_labels(labels, 1001, notes)[1] == "tench");
  labels.insert(labels.begin(), "dummy");
  CHECK(fit_labels(labels, 1000, notes)[0] == "tench");
  REQUIRE(notes.size() == 2);
  CHECK(notes[0] == Containing{"1000 labels, and the output has 1001 classes"});
  CHECK(error_of([&] {
          fit_labels({"a", "b", "c"}, 2, notes);
        }) == Containing{"3 labels, and the output has 2 classes"});
}

}  // namespace convrun::test
