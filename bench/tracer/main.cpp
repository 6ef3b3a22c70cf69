// scripts/bench tracer [TABLE...]: what the tracer costs and whether it is right, beside EZTrace.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <string_view>
#include <vector>

#include "bench/tracer/tables.hpp"

int main(int argc, char** argv) try {
  using namespace skelcast::tracer_bench;
  constexpr std::array<std::string_view, 9> kNames{"calls",  "hpcc",   "budget",   "billion", "spool",
                                                   "corpus", "counts", "sampling", "watcher"};
  constexpr std::array kTables{print_call_costs,          print_hpcc_slowdown,       print_budget,
                               print_budget_at_a_billion, print_hung_spool,          print_corpus,
                               print_call_counts,         print_sampled_predictions, print_watcher_costs};

  std::vector<std::string_view> wanted{argv + 1, argv + argc};
  if (wanted.empty()) wanted.assign(kNames.begin(), kNames.end());
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const std::string_view name : wanted) {
    const auto* const found = std::find(kNames.begin(), kNames.end(), name);
    if (found == kNames.end()) {
      fmt::print(stderr, "usage: scripts/bench tracer [{}]...\n", fmt::join(kNames, "|"));
      return 2;
    }
    kTables.at(found - kNames.begin())();
    fmt::print("\n");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-tracer: %s\n", error.what());
  return 1;
}
