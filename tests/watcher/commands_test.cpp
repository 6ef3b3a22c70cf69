// skelcast record, show and predict, on real programs without MPI.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test::watching {

using nlohmann::json;

struct Folder {
  [[nodiscard]] std::string shell(const std::string& command) const {
    return output_of(fmt::format("cd {}; {}", shell_word(directory.path().string()), command));
  }

  /// The program works until it has used half a second of CPU time, however fast or busy the machine is.
  void build(const std::string& options, const std::string& work) const {
    directory.write("work.c",
                    fmt::format("#include <time.h>\nvolatile double real = 1; volatile long whole = 1;\n"
                                "int main(void) {{ while (clock() < CLOCKS_PER_SEC / 2) "
                                "for (long i = 0; i < 1000000; ++i) {{ {}; }} }}\n",
                                work));
    CHECK(shell("cc -O1 work.c -o work " + options).empty());
  }

  [[nodiscard]] json shown_after(const std::string& recording) const {
    return json::parse(shell(recording + " && skelcast show --json a.skel"));
  }

  TemporaryDirectory directory;
};

constexpr const char* kFloatingWork = "double x = real; real = (x * x + x) / (x + x) * x / x";
constexpr const char* kIntegerWork = "long x = whole; whole = (x * x ^ i) * x + (x >> 3)";

TEST_CASE_METHOD(Folder, "static, 32-bit and deleted programs are told by their kind of computing") {
  const auto [options, command] = GENERATE(table<std::string, std::string>(
      {{"-static", "./work"}, {"-m32 -msse2 -mfpmath=sse", "./work"}, {"", "sh -c './work; rm work'"}}));
  CAPTURE(options);
  build(options, kFloatingWork);
  const json floating = shown_after("skelcast record -o a.skel -- " + command);
  build(options, kIntegerWork);
  const json integer = shown_after("skelcast record -o a.skel -- " + command);

  CHECK(floating.at("program") == "work");
  CHECK(floating.at("uses_mpi") == false);
  CHECK(floating.at("computing").at("unknown") < 0.2);
  CHECK(floating.at("computing").at("vector") > 0.3);
  CHECK(integer.at("computing").at("vector") < 0.05);
}

TEST_CASE_METHOD(Folder,
                 "a pipeline keeps its output, counts all its processes, and is predicted under a prefix") {
  build("", kIntegerWork);
  CHECK(shell("echo in | skelcast record -o a.skel -- sh -c './work | ./work; tr a-z A-Z'") == "IN\n");
  const json shown = json::parse(shell("skelcast show --json a.skel"));
  CHECK(shown.at("threads") >= 2);
  CHECK(shown.at("totals").at("cpu_seconds").get<double>() == Approx(1).margin(0.15));

  for (const std::string prefix : {"", "-- taskset -c 0"}) {
    const json answer = json::parse(shell("skelcast predict --json a.skel " + prefix));
    CHECK(answer.at("low_seconds") > 0);
    CHECK(answer.at("low_seconds") < answer.at("high_seconds"));
  }
  CHECK(shell("ls -A | xargs") == "a.skel work work.c\n");
}

TEST_CASE_METHOD(
    Folder, "code that was compiled for AVX2 alone needs it, and code that asks the CPU first does not") {
  if (run("grep -qw avx2 /proc/cpuinfo").status != 0) return skip("this CPU lacks AVX2");
  build("-mavx2", kFloatingWork);
  CHECK(shown_after("skelcast record -o a.skel -- ./work").at("computing").at("needs") == "AVX2");
  build("-mavx2", fmt::format(R"(if (__builtin_cpu_supports("avx2")) {{ {}; }})", kFloatingWork));
  CHECK(shown_after("skelcast record -o a.skel -- ./work").at("computing").at("needs") == "SSE2");
}

TEST_CASE_METHOD(Folder,
                 "where nothing may be sampled there is still a skeleton, and it says what it lacks") {
  build("", kIntegerWork);
  const json shown = shown_after(shell_word(built_path("tests/watcher/without-sampling").string()) +
                                 " skelcast record -o a.skel -- ./work");
  CHECK(shown.at("program") == "work");
  CHECK(shown.at("computing").is_null());
  CHECK(shown.at("has_reference") == true);
  CHECK_THAT(shown.at("warnings").dump(), Catch::Contains("allows no sampling"));
}

TEST_CASE_METHOD(Folder, "the time of a setuid program, which cannot be sampled, counts as unknown") {
  if (run("test $(id -u) = 0").status != 0) return cannot_run("giving a file away needs root");
  build("", kIntegerWork);
  const json shown = shown_after(
      "cp work secret; chown nobody secret; chmod u+s secret; "
      "skelcast record -o a.skel -- sh -c './work; ./secret; ./secret; ./secret'");
  CHECK(shown.at("computing").at("unknown") > 0.5);
}

TEST_CASE_METHOD(Folder, "a program that fails gives its status, and a skeleton that says so") {
  const json shown = shown_after("{ skelcast record -o a.skel -- sh -c 'exit 5'; [ $? = 5 ]; }");
  CHECK(shown.at("program") == "sh");
  CHECK_THAT(shown.at("warnings").dump(), Catch::Contains("lower bound"));
}

}  // namespace skelcast::test::watching
