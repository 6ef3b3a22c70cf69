// Whether traces are right: real programs' own checks, EZTrace's counts, and predictions from a sample.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "bench/accuracy/workloads.hpp"
#include "bench/tracer/launch.hpp"
#include "bench/tracer/tables.hpp"

namespace skelcast::tracer_bench {
namespace {

using CallCounts = std::map<std::string, std::uint64_t>;

std::uint64_t sum_of(const CallCounts& calls) {
  std::uint64_t sum = 0;
  for (const auto& [name, count] : calls) sum += count;
  return sum;
}

/// Of rank 0, which is location 0.
CallCounts counted_by_eztrace(const Launch& launch) {
  std::istringstream names{
      launch.run(R"(otf2-print traces/*/*.otf2 | awk -F'"' '/^ENTER +0 / && $2 ~ /^MPI_/ { print $2 }')")
          .out};
  CallCounts calls;
  for (std::string name; names >> name;) ++calls[name];
  return calls;
}

}  // namespace

void print_corpus() {
  fmt::print(
      "| Program | Own check | Calls on rank 0 | Unmodelled | Events kept | Trace, KiB "
      "|\n|---|---|---|---|---|---|\n");
  for (const accuracy::Workload& workload : accuracy::all_workloads()) {
    if (workload.kind == accuracy::Kind::long_run || workload.kind == accuracy::Kind::serial) continue;
    const Launch launch{Tool::skelcast, workload.command, workload.preparation};
    const trace::RankTrace rank = launch.trace().ranks.at(0);
    fmt::print("| {} | {} | {} | {} | {} | {:.0f} |\n", workload.name,
               launch.run(workload.check).status == 0 ? "passed" : "FAILED", sum_of(rank.totals.calls),
               sum_of(rank.totals.unmodelled_calls), rank.events.size(), launch.trace_mebibytes() * 1024);
  }
}

void print_call_counts() {
  const accuracy::Workload lammps = accuracy::all_workloads().front();
  CallCounts ours = Launch{Tool::skelcast, lammps.command}.trace().ranks.at(0).totals.calls;
  CallCounts theirs = counted_by_eztrace(Launch{Tool::eztrace, lammps.command});
  for (const auto& [name, count] : theirs) ours.try_emplace(name, 0);

  fmt::print("| {}, rank 0 | Skelcast | EZTrace |\n|---|---|---|\n", lammps.name);
  for (const auto& [name, count] : ours) fmt::print("| {} | {} | {} |\n", name, count, theirs[name]);
}

void print_sampled_predictions() {
  constexpr std::int64_t kTurns = 100'000;
  constexpr int kRounds = 3;
  const std::string program = load("rare", kTurns);
  const std::string kSlowLink =
      test::shell_word(test::source_path("bench/accuracy/within").string()) + " 1gbit";
  const test::TemporaryDirectory directory;
  const std::string skeleton = test::shell_word((directory / "skeleton").string());

  std::vector<double> actual;
  std::map<int, std::vector<double>> predicted;
  for (int round = 0; round < kRounds; ++round) {
    actual.push_back(test::run(fmt::format("{} {} {}", kSlowLink, launcher(), program)).wall.count());
    for (const int budget : {1'000'000, 4'096}) {
      test::output_of(fmt::format("SKELCAST_TRACE_EVENTS={} skelcast record -o {} -- {} {}", budget, skeleton,
                                  launcher(), program));
      const std::string answer = test::output_of(
          fmt::format("{} skelcast predict --json {} -- {}", kSlowLink, skeleton, launcher()));
      predicted[budget].push_back(nlohmann::json::parse(answer).at("predicted_seconds"));
    }
  }

  const auto [fastest, slowest] = std::ranges::minmax(actual);
  fmt::print("Actual at 1 Gbit/s: {:.2f} s ({:.2f}-{:.2f})\n\n", median(actual), fastest, slowest);
  fmt::print("| Budget, for {} events | Predicted, s | Range, s | Error |\n|---|---|---|---|\n", kTurns);
  for (const auto& [budget, seconds] : predicted) {
    const auto [lowest, highest] = std::ranges::minmax(seconds);
    fmt::print("| {} | {:.2f} | {:.2f}-{:.2f} | {:+.1f}% |\n", budget, median(seconds), lowest, highest,
               100 * (median(seconds) / median(actual) - 1));
  }
}

}  // namespace skelcast::tracer_bench
