// The description for a terminal.
#include <fmt/format.h>

#include <algorithm>

#include "skeleton/describe.hpp"
#include "skeleton/description/wording.hpp"

namespace skelcast::skeleton {
namespace {

std::string commonest_calls(const Totals& totals) {
  constexpr std::size_t kMostShown = 12;
  std::vector<std::pair<std::string, std::uint64_t>> calls(totals.calls.begin(), totals.calls.end());
  std::ranges::stable_sort(calls, std::greater<>{}, [](const auto& call) { return call.second; });
  std::string text;
  for (const auto& [name, count] : std::span(calls).first(std::min(calls.size(), kMostShown))) {
    text += fmt::format("{:>9}  {}\n", count, description::plain(name));
  }
  if (calls.size() > kMostShown) {
    text += fmt::format("({} rarer calls are in --json)\n", calls.size() - kMostShown);
  }
  return text;
}

}  // namespace

std::string describe_as_text(const Skeleton& skeleton, std::size_t program_lines) {
  std::string text;
  for (const auto& [label, value] : description::facts_of(skeleton)) {
    text += fmt::format("{:<11}{}\n", label, value);
  }
  for (const Warning& warning : skeleton.warnings) {
    text += fmt::format("{:<11}{}\n", "Warning", description::plain(warning.text));
  }
  if (!skeleton.uses_mpi) return text;
  text += "\nCalls on rank 0\n" + commonest_calls(skeleton.totals);
  text += "\nFolded program, with the mean compute time before each call\n" +
          description::program_listing(skeleton, program_lines);
  return text;
}

}  // namespace skelcast::skeleton
