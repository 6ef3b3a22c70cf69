#include <fmt/format.h>
#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "recognition/shell/arithmetic.hpp"
#include "recognition/shell/walk.hpp"
#include "tests/recognition/jobs.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::recognition {
namespace {

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

std::string random_sum(int depth) {
  if (depth == 0) return std::to_string(*rc::gen::inRange(-9, 10));
  const std::string joined = random_sum(depth - 1) +
                             *rc::gen::element(" + ", " - ", " * ", " < ", " == ", " >= ", " && ") +
                             random_sum(*rc::gen::inRange(0, depth));
  return *rc::gen::arbitrary<bool>() ? '(' + joined + ") / 2" : joined;
}

}  // namespace

TEST_CASE("commands get the words that bash gives them") {
  const std::string script = GENERATE(
      R"(a='x  y'; show $a "$a" '$a' \$a "" a\ b "q\"r" x#y # z)",
      R"(f=/d/e/run.1.in; show ${f##*/} ${f%.*} ${f%%.*} ${f#/d} ${f/run/job} ${f//./_} ${#f} ${f:5:3} ${f^^})",
      R"(e=; show ${e:-d} "${nope:-a b}" ${e:+x} ${n:=4} $n ${n:+y})",
      R"(v=(a "b c"); v+=(d); show "${v[@]}" ${v[1]} ${#v[@]} "x${v[@]}y" $v; v=(); show "${v[@]}")",
      R"(n=3; ((n += 2)); let n++; show $((n ** 2 % 7)) $(( (n + 1) * -2 )) $(expr $n \* 2) `echo $n`)",
      R"(f() { show "$#" "$2"; shift; show "$@"; return; show no; }; f 1 "2 3" 4)",
      R"(for i in {08..10} x{a,b} $(seq 2 2 6); do [ $i = 09 ] && continue; show $i; [ $i = 4 ] && break; done)",
      R"(i=0; until [ $i -ge 3 ]; do i=$((i + 1)); show $i; done)",
      R"(a=1; (a=2; show $a); show $a; { a=3; }; show $a; a+=4; show $a)",
      R"(if false; then show a; elif ! test -z x; then show b; else show c; fi; true || show d; false || show e)",
      "show a\\\nb \\\n c 2>/dev/null d", R"sh(show "$(basename "$(dirname /a/b/c)")" "$(echo ")")")sh");
  INFO(script);
  std::string seen;
  for (const shell::Invocation& invocation : shell::walk(script, {}, true).invocations) {
    if (invocation.name() != "show") continue;
    for (const shell::Value& word : invocation.words) seen += '[' + word.text + ']';
  }
  CHECK(seen == test::output_of("show() { printf '[%s]' show \"$@\"; }\n" + script + "\ntrue"));
}

TEST_CASE("arithmetic agrees with bash") {
  std::string script;
  std::string answers;
  REQUIRE(rc::check([&] {
    const std::string sum = random_sum(3);
    script += "echo $((" + sum + "))\n";
    answers += fmt::format("{}\n", shell::calculate(sum).value());
  }));
  CHECK(answers == test::output_of(script));
  CHECK_FALSE(shell::calculate("1 / 0"));
  CHECK_FALSE(shell::calculate("2 ** 63"));
}

TEST_CASE("a script past a limit is refused with that reason") {
  const std::string script = GENERATE(
      std::string(kMaxScriptBytes, '#'), repeated("( ", 5000), repeated("$(", 5000), repeated("a ", 200'000),
      repeated("if x; then ", 200) + "y" + repeated("; fi", 200), "a=xxxxxxxx\n" + repeated("a=$a$a\n", 60),
      std::string("a='eval $a'; eval $a"), "a=(x)\n" + repeated("a+=(\"${a[@]}\")\n", 60));
  CHECK(job(script).request.script == core::ScriptLimit::too_large);
  CHECK_FALSE(why_left_alone(job(script).request).empty());
}

TEST_CASE("endless loops and recursion are followed only so far") {
  CHECK(job("f() { srun ./a; f; f; }; f").programs == Texts{"a"});
  CHECK(job("while :; do while :; do while :; do srun ./a; done; done; done").request.script ==
        core::ScriptLimit::open_ended);
  CHECK(job(repeated("for i in {1..60}; do ", 8) + "srun ./a" + repeated("; done", 8)).programs ==
        Texts{"a"});
}

TEST_CASE("any text gets a verdict, and the same one each time") {
  CHECK(rc::check([] {
    const auto piece = rc::gen::element<std::string>(
        " ", " ", "\n", ";", "srun", "./a", "-n", "4", "$", "x", "=", "(", ")", "{", "}", "\"", "'", "`",
        "\\", "<<", ">", "|", "&&", "if", "then", "fi", "for", "in", "do", "done", "case", "esac", "[[", "]]",
        "#", ":", "bash -c", "[", "]");
    const std::string script = fmt::format("{}", fmt::join(*rc::gen::container<Texts>(piece), ""));
    RC_ASSERT(job(script).work.known());
    RC_ASSERT(job(script).work == job("# a comment\n" + script).work);
  }));
}

}  // namespace skelcast::recognition
