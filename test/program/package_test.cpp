// An installed copy works from any folder, and writes nothing into itself.

#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {

TEST_CASE("an installation, and each package, runs its examples", "[program][packages]") {
  const std::string unpack = GENERATE(
      R"(cmake --install "$build" --prefix root)",
      R"(cpack -G TGZ --config "$build/CPackConfig.cmake" && tar -xzf *.tar.gz && mv convrun-*/ root)",
      R"(cpack -G DEB --config "$build/CPackConfig.cmake" && dpkg -x *.deb deb && mv deb/usr root)");
  const Scratch scratch;
  const Outcome unpacked =
      scratch.shell(R"sh(build=$(dirname "$(command -v convrun)"); )sh" + unpack);
  INFO(unpack << unpacked.out << unpacked.err);
  REQUIRE(unpacked.status == 0);
  for (const char* file :
       {"convrun/configs/schema/convrun.schema.json", "convrun/docs/configs.md",
        "convrun/samples/README.md", "doc/convrun/copyright", "bash-completion/completions/convrun",
        "zsh/vendor-completions/_convrun", "fish/vendor_completions.d/convrun.fish"}) {
    CHECK(scratch.has(Path("root/share") / file));
  }
  CHECK(scratch.shell("gzip -dc root/share/man/man1/convrun.1.gz").out ==
        Containing{"convrun " CONVRUN_VERSION});

  const Outcome ran = scratch.shell(R"sh(
      set -e; find root > before; mkdir elsewhere; cd elsewhere; PATH=../root/bin:$PATH
      convrun --help | sed -n '/Example:/,$p' | tail -n +2 | xargs env
      convrun run ../root/share/convrun/configs --device reference
      cd ..; find root | cmp - before)sh");
  INFO(ran.out << ran.err);
  CHECK(ran.status == 0);
  CHECK(scratch.listing("elsewhere") == "maps.png");
}

TEST_CASE("the .deb passes lintian, but for a maintainer's address", "[program][lintian]") {
  const Outcome outcome = Scratch().shell(R"sh(
      cpack -G DEB --config "$(dirname "$(command -v convrun)")/CPackConfig.cmake" >&2 &&
      lintian --fail-on error,warning \
        --suppress-tags malformed-contact,bogus-mail-host-in-debian-changelog *.deb)sh");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
}

}  // namespace convrun::test
