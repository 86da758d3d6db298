#include "plan/sm_90a.h"

#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {

TEST_CASE("PTX is retargeted, and its hidden instructions uncovered", "[plan]") {
  const std::string target = GENERATE("sm_90", "sm_90a");
  const std::string ptx = ".target " + target + ", texmode_independent\n.reqntid 384, 1, 1\n" +
                          "\t//90a wgmma.fence.sync.aligned;\n\t// a comment\n\tret;";
  CHECK(retarget_to_sm_90a(ptx + '\0' + "trailing bytes") ==
        ".target sm_90a, texmode_independent\n.reqntid 384, 1, 1\n.minnctapersm 1\n"
        "\twgmma.fence.sync.aligned;\n\t// a comment\n\tret;\n");
}

TEST_CASE("a binary that would compute nothing is refused", "[plan]") {
  const std::string binary =
      GENERATE("", "\177ELF", ".target sm_90\nret;", ".target sm_80\n//90a wgmma;");
  CHECK(error_of([&] { retarget_to_sm_90a(binary); }) == Containing{"--kernel nvidia_mma"});
}

}  // namespace convrun::test
