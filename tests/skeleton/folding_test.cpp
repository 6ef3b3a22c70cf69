#include <rapidcheck.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <string>

#include "skeleton/folding/fold.hpp"
#include "skeleton/folding/repeats.hpp"
#include "tests/support/unfold.hpp"

namespace skelcast::skeleton::folding {
namespace {

using Text = std::vector<Symbol>;

/// Such as "a3(bc)".
std::string written(std::span<const Line> lines) {
  std::string text;
  for (std::size_t index = 0; index < lines.size(); index += 1 + lines[index].body_lines) {
    const Line& line = lines[index];
    text += line.is_loop()
                ? std::to_string(line.value) + "(" + written(lines.subspan(index + 1, line.body_lines)) + ")"
                : std::string(1, static_cast<char>(line.value));
  }
  return text;
}

std::string folded(const std::string& letters) { return written(fold(Text(letters.begin(), letters.end()))); }

std::string times(int count, const std::string& letters) {
  std::string text;
  while (count-- > 0) text += letters;
  return text;
}

std::vector<Repeat> repeats_by_brute_force(const Text& text) {
  std::vector<Repeat> repeats;
  for (Position period = 1; 2 * period <= text.size(); ++period) {
    for (Position begin = 0; begin + period <= text.size();) {
      Position end = begin + period;
      while (end < text.size() && text[end] == text[end - period]) ++end;
      const auto is_same_stretch = [&](const Repeat& shorter) {
        return shorter.begin == begin && shorter.end == end;
      };
      if (end - begin >= 2 * period && std::ranges::none_of(repeats, is_same_stretch)) {
        repeats.push_back({begin, end, period});
      }
      begin = end - period + 1;
    }
  }
  std::ranges::sort(repeats);
  return repeats;
}

/// Grown by copying its own stretches, so that it is full of nested and overlapping repeats.
Text repetitive_text(std::size_t size) {
  const Symbol spacing = *rc::gen::element(1U, 255U, 70'000U);
  Text text;
  while (text.size() < size) {
    text.push_back(spacing * *rc::gen::resize(100, rc::gen::inRange(0U, 3U)));
    const std::size_t period = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, text.size() + 1));
    for (auto copied = *rc::gen::inRange<std::size_t>(0, 3 * period); copied > 0; --copied) {
      text.push_back(text[text.size() - period]);
    }
  }
  return text;
}

}  // namespace

TEST_CASE("nested loops fold as they were written") {
  CHECK(folded("").empty());
  CHECK(folded("abc") == "abc");
  CHECK(folded("x" + times(100, "a" + times(7, "bc") + "d") + "y") == "x100(a7(bc)d)y");
  CHECK(folded(times(20, times(19, "ab") + "c")) == "20(19(ab)c)");
  CHECK(folded(times(5, "ab") + times(9, "cd")) == "5(ab)9(cd)");
}

TEST_CASE("a repeat that crosses the trips of an outer loop does not break it") {
  CHECK(folded(times(50, "abca")) == "50(abca)");
}

TEST_CASE("the repeats found are exactly those that brute force finds") {
  CHECK(rc::check([] {
    const Text text = repetitive_text(*rc::gen::inRange<std::size_t>(0, 150));
    std::vector<Repeat> found = find_repeats(text);
    std::ranges::sort(found);
    RC_ASSERT(found == repeats_by_brute_force(text));
  }));
}

TEST_CASE("a text with so many long repeats that fingerprints take over still has them all found") {
  const std::string letters = times(150, "ab") + times(150, "ba") + times(150, "ab");
  const Text text(letters.begin(), letters.end());
  std::vector<Repeat> found = find_repeats(text);
  std::ranges::sort(found);
  CHECK(found == repeats_by_brute_force(text));
}

TEST_CASE("unfolding gives back any sequence, from no more lines than it had events") {
  CHECK(rc::check([] {
    const Text text = repetitive_text(*rc::gen::inRange<std::size_t>(0, 5000));
    const std::vector<Line> lines = fold(text);
    RC_ASSERT(unfold(lines) == text);
    RC_ASSERT(lines.size() <= text.size());
  }));
}

}  // namespace skelcast::skeleton::folding
