#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "recognition/fingerprint.hpp"
#include "tests/recognition/jobs.hpp"
#include "tests/support/places.hpp"

namespace skelcast::recognition {
namespace {

using Measures = std::vector<core::Parameter>;

Fingerprint of_deck(const std::string& text, const std::string& name = "deck") {
  const test::TemporaryDirectory home;
  home.write(name, text);
  return fingerprint_inputs(job("tide -i " + name, {.work_dir = home.path()}).inputs, {});
}

Measures changed_measures(const Fingerprint& one, const Fingerprint& other) {
  REQUIRE(one.shape == other.shape);
  REQUIRE(one.measures.size() == other.measures.size());
  Measures changed;
  for (std::size_t i = 0; i < one.measures.size(); ++i) {
    CHECK(one.measures[i].name == other.measures[i].name);
    if (one.measures[i] != other.measures[i]) changed.push_back(other.measures[i]);
  }
  return changed;
}

}  // namespace

TEST_CASE("decks that differ in one number have one shape, and measures that differ in one place") {
  const Fingerprint brief = of_deck("h2o dt=2.5d-1\nrun   100\n");
  CHECK(brief.measures == Measures{{"number1", 0.25}, {"number2", 100}});
  CHECK(changed_measures(brief, of_deck("h2o dt=2.5d-1\nrun 90000\n")) == Measures{{"number2", 90000}});
  CHECK(brief.shape != of_deck("h3o dt=2.5d-1\nrun 100\n").shape);
  CHECK(brief.shape != of_deck("h2o dt=2.5d-1\nrun 100\n", "other").shape);
}

TEST_CASE("a count is found among more numbers than there are measures, and no change is lost") {
  std::string table;
  for (int row = 0; row < 200; ++row) table += fmt::format("atom {} 1.5 2\n", row);
  const Fingerprint base = of_deck(table + "atom 1 1 1\nnsteps 10\n" + table);
  CHECK(base.measures.size() == kMaxMeasures);
  CHECK(changed_measures(base, of_deck(table + "atom 1 1 1\nnsteps 70\n" + table)) ==
        Measures{{"number604", 70}});
  CHECK(changed_measures(base, of_deck(table + "atom 1 9 1\nnsteps 10\n" + table)).size() == 1);
}

TEST_CASE("a large or binary input is measured by its size alone") {
  const char byte = GENERATE('\0', '1');
  const std::size_t size = byte == '\0' ? 10 : 2 * kMaxBytesPerImplicitInput;
  CHECK(changed_measures(of_deck(std::string(size, byte)), of_deck(std::string(size, byte) + "x")) ==
        Measures{{"size1", static_cast<double>(size + 1)}});
}

TEST_CASE("a number that may be a secret is no measure") {
  const std::string line = GENERATE("api_token = 481516", "Password:\n  481516", "481516 # the licence",
                                    "PIN 4815", "id 4815162342108", "id 004815", "id 4815-1623", "seed 4815");
  INFO(line);
  CHECK(of_deck("run 5\n" + line).measures == Measures{{"number1", 5}});
  CHECK(of_deck("481516", "token.txt").measures.empty());
}

}  // namespace skelcast::recognition
