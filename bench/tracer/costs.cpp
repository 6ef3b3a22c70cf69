// Time, memory and spool. The tools take turns, so that the machine's drift falls on all alike.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "bench/tracer/launch.hpp"
#include "bench/tracer/tables.hpp"

namespace skelcast::tracer_bench {

void print_call_costs() {
  struct Loop {
    const char* title;
    const char* name;
    std::int64_t turns;
  };
  constexpr int kRounds = 11;
  fmt::print(
      "| ns a turn | Untraced | Traced | Monitored | EZTrace | Traced, as a share of what EZTrace adds | "
      "Monitored |\n|---|---|---|---|---|---|---|\n");
  for (const Loop loop :
       {Loop{"8-byte ping-pong, there and back", "ping-pong", 300'000},
        Loop{"8-byte Allreduce", "allreduce", 500'000}, Loop{"Failed Iprobe", "iprobe", 1'000'000}}) {
    std::map<Tool, std::vector<double>> times;
    for (int round = 0; round < kRounds; ++round) {
      for (const Tool tool : {Tool::none, Tool::skelcast, Tool::monitor, Tool::eztrace}) {
        times[tool].push_back(Launch{tool, load(loop.name, loop.turns)}.nanoseconds_a_turn());
      }
    }
    const double untraced = median(times[Tool::none]);
    const double ours = median(times[Tool::skelcast]);
    const double theirs = median(times[Tool::eztrace]);
    const double monitored = median(times[Tool::monitor]);
    fmt::print("| {} | {:.0f} | {:.0f} | {:.0f} | {:.0f} | {:.0f}% | {:.0f}% |\n", loop.title, untraced, ours,
               monitored, theirs, 100 * (ours - untraced) / (theirs - untraced),
               100 * (monitored - untraced) / (theirs - untraced));
  }
}

void print_hpcc_slowdown() {
  constexpr int kRounds = 9;
  const std::string input =
      "sed -e '6s/^[0-9]*/2500/' -e '11s/^[0-9]*/1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt";
  std::map<Tool, std::vector<double>> times;
  std::map<Tool, double> sizes;
  const auto measure = [&](Tool tool) {
    const Launch launch{tool, "hpcc", input};
    if (launch.run("grep -q Success=1 hpccoutf.txt").status != 0)
      throw std::runtime_error{"hpcc's own check failed"};
    times[tool].push_back(launch.seconds());
    sizes[tool] = launch.trace_mebibytes();
  };
  for (int round = 0; round < kRounds; ++round) {
    constexpr std::array kTurns{Tool::none, Tool::skelcast, Tool::monitor};
    for (std::size_t turn = 0; turn < kTurns.size(); ++turn)
      measure(kTurns.at((round + turn) % kTurns.size()));
  }
  measure(Tool::eztrace);

  fmt::print(
      "| HPC Challenge | Runs | Median, s | Range, s | Slowdown | Trace, MiB |\n|---|---|---|---|---|---|\n");
  for (const auto& [tool, name] : {std::pair{Tool::none, "Untraced"},
                                   {Tool::skelcast, "Traced"},
                                   {Tool::monitor, "Monitored"},
                                   {Tool::eztrace, "EZTrace"}}) {
    const auto [fastest, slowest] = std::ranges::minmax(times[tool]);
    fmt::print("| {} | {} | {:.2f} | {:.2f}-{:.2f} | {:+.1f}% | {:.1f} |\n", name, times[tool].size(),
               median(times[tool]), fastest, slowest,
               100 * (median(times[tool]) / median(times[Tool::none]) - 1), sizes[tool]);
  }
}

static void print_budget_at(std::initializer_list<std::int64_t> call_counts) {
  // One rank, which is quickest. Each is an event, unlike a failed poll.
  const double untraced = Launch{Tool::none, load("allreduce", 1), "true", 1}.peak_resident_mebibytes();
  fmt::print(
      "| Allreduce calls counted | Events kept | Stretches | Memory added, MiB | Spool, MiB "
      "|\n|---|---|---|---|---|\n");
  for (const std::int64_t calls : call_counts) {
    const Launch launch{Tool::skelcast, load("allreduce", calls), "true", 1};
    const trace::RankTrace rank = launch.trace().ranks.at(0);
    fmt::print("| {} | {} | {} | {:.1f} | {:.1f} |\n", rank.totals.calls.at("MPI_Allreduce"),
               rank.events.size(), rank.kept.size(), launch.peak_resident_mebibytes() - untraced,
               launch.trace_mebibytes());
  }
}

void print_budget() { print_budget_at({1'000'000, 100'000'000}); }

void print_budget_at_a_billion() { print_budget_at({1'000'000'000}); }

}  // namespace skelcast::tracer_bench
