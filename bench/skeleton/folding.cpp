#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <stdexcept>
#include <utility>

#include "bench/skeleton/parts.hpp"
#include "skeleton/folding/fold.hpp"
#include "tests/support/unfold.hpp"

namespace skelcast::bench {
namespace {

namespace folding = skeleton::folding;
using Text = std::vector<folding::Symbol>;

template <typename Letter>
Text spelt(std::size_t size, Letter letter) {
  Text text(size);
  for (std::size_t index = 0; index < size; ++index) {
    text[index] = static_cast<folding::Symbol>(letter(index));
  }
  return text;
}

/// Time steps with a solver loop of varying length, and output now and then.
Text solver(std::size_t size) {
  std::mt19937 random(1);
  Text text;
  for (std::size_t step = 0; text.size() < size; ++step) {
    text.insert(text.end(), {1, 2, 3, 4, 5});
    for (auto sweeps = 10 + random() % 5; sweeps > 0; --sweeps) text.insert(text.end(), {6, 7, 8, 9, 9});
    if (step % 20 == 0) text.insert(text.end(), {10, 11});
  }
  text.resize(size);
  return text;
}

/// Close to the most repeats that a string can have.
Text fibonacci(std::size_t size) {
  Text text{0, 1};
  for (std::size_t shorter = 1; text.size() < size;) {
    const Text prefix(text.begin(),
                      text.begin() + static_cast<std::ptrdiff_t>(std::exchange(shorter, text.size())));
    text.insert(text.end(), prefix.begin(), prefix.end());
  }
  text.resize(size);
  return text;
}

Text random_text(std::size_t size, unsigned letters) {
  std::mt19937 random(1);
  return spelt(size, [&](std::size_t) { return random() % letters; });
}

struct Family {
  const char* name;
  Text (*make)(std::size_t size);
};

constexpr std::array kFamilies{
    Family{"Solver loops", solver},
    Family{"Fibonacci", fibonacci},
    Family{
        "Thue-Morse",
        [](std::size_t size) { return spelt(size, [](std::size_t at) { return std::popcount(at) % 2; }); }},
    Family{"Random, 2 symbols", [](std::size_t size) { return random_text(size, 2); }},
    Family{"Random, 1,000 symbols", [](std::size_t size) { return random_text(size, 1000); }},
    Family{"a^n", [](std::size_t size) { return Text(size); }},
    Family{"a^k b a^k",
           [](std::size_t size) { return spelt(size, [&](std::size_t at) { return at == size / 2; }); }},
    Family{"(ab)^k (ba)^k",
           [](std::size_t size) {
             return spelt(size, [&](std::size_t at) { return (at + 2 * at / size) % 2; });
           }},
};

struct FoldingTimes {
  double suffix_array = HUGE_VAL;
  double fold = HUGE_VAL;
  std::size_t lines = 0;
};

FoldingTimes fastest_of(int rounds, const Text& text) {
  FoldingTimes times;
  std::vector<folding::Line> lines;
  for (int round = 0; round < rounds; ++round) {
    times.suffix_array =
        std::min(times.suffix_array, cpu_seconds_of([&] { std::ignore = folding::suffix_array(text); }));
    times.fold = std::min(times.fold, cpu_seconds_of([&] { lines = folding::fold(text); }));
  }
  if (folding::unfold(lines) != text) throw std::logic_error("folding lost something");
  times.lines = lines.size();
  return times;
}

}  // namespace

void measure_folding() {
  constexpr std::size_t kEvents = 10'000'000;
  fmt::print(
      "| 10^7 events | Suffix array, s | Fold, s | Ratio | Fold over 10^6 | Suffix array over 10^6 | Lines "
      "|\n");
  fmt::print("| --- | --- | --- | --- | --- | --- | --- |\n");
  for (const Family& family : kFamilies) {
    const FoldingTimes small = fastest_of(2, family.make(kEvents / 10));
    const FoldingTimes large = fastest_of(2, family.make(kEvents));
    fmt::print("| {} | {:.2f} | {:.2f} | {:.1f} | {:.1f} | {:.1f} | {} |\n", family.name, large.suffix_array,
               large.fold, large.fold / large.suffix_array, large.fold / small.fold,
               large.suffix_array / small.suffix_array, large.lines);
  }
}

}  // namespace skelcast::bench
