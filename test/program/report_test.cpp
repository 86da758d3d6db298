// What the program prints, for programs and for people.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

// A layer that passes, one that mismatches and one that fails, with awkward names.
struct Suite : Scratch {
  Suite() {
    write("golden.npy", tensor_of(DType::float32, {2}, {0, 5}));
    write("suite.json", R"json({"layers": [
        {"name": "=SUM(A1)", "op": "activation", "activation": "relu", "input": {"shape": [2]}},
        {"name": "<a & \"b\">, c", "op": "activation", "activation": "relu",
         "input": {"values": [-1, 2]}, "expect": "golden.npy"},
        {"name": "../bell\u0007\n", "op": "nothing"}]})json");
  }
};

// What a terminal receives from a command.
std::string on_terminal(const Scratch& scratch, const std::string& command) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  REQUIRE(terminal >= 0);
  REQUIRE(grantpt(terminal) + unlockpt(terminal) == 0);
  (void)scratch.shell(formatted("{} >{} 2>&1", command, ptsname(terminal)));
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(terminal, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), count);
  }
  close(terminal);
  return text;
}

}  // namespace

TEST_CASE("the JSON report is all of standard output", "[program]") {
  const Suite suite;
  const Outcome outcome = suite.shell("convrun run suite.json --json --output-dir out");
  CHECK(outcome.status == 2);
  const auto report = nlohmann::json::parse(outcome.out);
  const auto at = [&](const std::string& pointer) {
    return report.at(nlohmann::json::json_pointer(pointer));
  };
  CHECK(at("/format_version").dump() == "1");
  CHECK(at("/version").get<std::string>() == CONVRUN_VERSION);
  for (const std::string key : {"name", "type", "driver"}) CHECK(at("/device/" + key).is_string());
  CHECK(at("/layers").size() == 3);

  CHECK(at("/layers/0/status").dump() == R"("ok")");
  CHECK(at("/layers/0/op").dump() == R"("activation")");
  CHECK(at("/layers/0/random").dump() == R"(["input"])");
  CHECK(at("/layers/0/output").dump() ==
        R"({"dtype":"float32","file":"out/=SUM(A1).npy","shape":[2]})");
  CHECK(at("/layers/0/kernel").is_string());
  CHECK(at("/layers/0/compile_ms").is_number());
  CHECK(at("/layers/0/runs").get<int>() >= 1);
  CHECK(at("/layers/0/time_us/min").get<double>() <= at("/layers/0/time_us/median").get<double>());
  CHECK(at("/layers/0/time_us/max").get<double>() >= at("/layers/0/time_us/median").get<double>());

  CHECK(at("/layers/1/status").dump() == R"("mismatch")");
  CHECK(at("/layers/1/comparisons/0/worst").dump() ==
        R"([{"actual":2.0,"at":[1],"expected":5.0}])");
  CHECK(at("/layers/2/name").get<std::string>() == "../bell\a\n");
  CHECK(at("/layers/2/status").dump() == R"("error")");
  CHECK(at("/layers/2/error").get<std::string>() == Containing{R"(op = "nothing")"});
  CHECK(suite.listing("out") == "=SUM(A1).npy _a & _b__, c.npy");
}

TEST_CASE("names stay text in CSV", "[program]") {
  const Suite suite;
  CHECK(suite.run("run suite.json --csv report.csv").status == 2);
  const std::vector<std::string> rows = split(suite.text("report.csv"), '\n');
  REQUIRE(rows.size() == 5);
  CHECK(rows[0].starts_with("name,op,kernel,status,"));
  CHECK(rows[1].starts_with("'=SUM(A1),activation,reference,ok,[2],[2],float32,1,"));
  CHECK(occurrences(rows[1], ",") == occurrences(rows[0], ","));
  CHECK(rows[2].starts_with(R"("<a & ""b"">, c",activation,reference,mismatch,)"));
  CHECK(rows[3].starts_with(R"(../bell\x07\x0a,nothing,,error,)"));
}

TEST_CASE("names stay text in JUnit XML", "[program]") {
  const Suite suite;
  CHECK(suite.run("run suite.json --junit report.xml").status == 2);
  const std::string xml = suite.text("report.xml");
  CHECK(xml == Containing{R"(<testsuite name="convrun" tests="3" failures="1" errors="1")"});
  CHECK(xml == Containing{R"(<testcase name="&lt;a &amp; &quot;b&quot;&gt;, c")"});
  CHECK(xml == Containing{R"(<failure type="mismatch" message="1 of 2 elements differ)"});
  CHECK(xml == Containing{R"(<testcase name="../bell\x07\x0a")"});
  CHECK(occurrences(xml, "<error ") == 1);
  CHECK(occurrences(xml, "\a") == 0);
}

TEST_CASE("a locale changes no result and no report", "[program][locale]") {
  const Scratch scratch;
  // Turkish has a decimal comma, and its lower-case I has no dot.
  REQUIRE(scratch.shell("localedef -i tr_TR -f ISO-8859-9 ./own").status == 0);
  const std::string turkish = "export LOCPATH=$PWD LC_ALL=own; ";
  REQUIRE(scratch.shell(turkish + "locale decimal_point").out == ",\n");
  scratch.write("layer.json", R"({"op": "ACTIVATION", "input": {"values": [1234.5, -0.25]},
                                  "activation": {"type": "LINEAR", "a": 1.5}})");
  scratch.write("golden.npy", tensor_of(DType::float32, {2}, {1850.5, -0.375}));
  const auto results = [&](const std::string& locale) {
    const Outcome outcome = scratch.shell(
        locale +
        "convrun run layer.json --set activation.b=0.5 --expect golden.npy --atol 0.75 "
        "--csv r.csv -o y.npy | tail -n +4; cut -d, -f 1-7,16- r.csv");
    return outcome.out + outcome.err + scratch.text("y.npy");
  };
  const std::string plain = results("export LC_ALL=C; ");
  CHECK(plain == Containing{"at [0]: 1852.25, expected 1850.5"});
  CHECK(results(turkish) == plain);
}

TEST_CASE("a report that cannot be written is status 2", "[program]") {
  const Suite suite;
  CHECK(suite.run("run suite.json --filter '=*'").status == 0);
  CHECK(suite.run("run suite.json --filter '=*' --csv none/report.csv").status == 2);
  CHECK(suite.run("run suite.json --filter '=*' --json > /dev/full").status == 2);
}

TEST_CASE("a terminal gets progress and colour, and a pipe plain lines", "[program]") {
  const Suite suite;
  const std::string command = "convrun run suite.json --device reference";
  const Outcome piped = suite.shell(command);
  CHECK((piped.out + piped.err).find_first_of("\x1b\r\a") == std::string::npos);
  CHECK(piped.out == Containing{"ok (random data)"});

  const std::string coloured = on_terminal(suite, "TERM=xterm NO_COLOR= " + command);
  CHECK(coloured == Containing{"\x1b[31mmismatch\x1b[0m"});
  CHECK(coloured == Containing{"[########----------------] 1/3"});
  const std::string plain = on_terminal(suite, "TERM=xterm NO_COLOR=1 " + command);
  CHECK(occurrences(plain, "\x1b") == 0);
  CHECK(plain == Containing{"] 1/3"});
}

}  // namespace convrun::test
