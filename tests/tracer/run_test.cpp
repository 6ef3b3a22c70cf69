// What a trace says about the run as a whole: its identity, its compute phases, and its sample past the
// budget.
#include <catch2/catch.hpp>
#include <set>

#include "tests/tracer/traced_run.hpp"
#include "tracer/recorder/counters.hpp"

namespace skelcast::test {
namespace {

using namespace std::chrono_literals;

/// The work and the sleep of the scenario "phases".
std::pair<trace::Compute, trace::Compute> phases_of(const trace::RankTrace& rank) {
  const std::vector<trace::Event> barriers = events_of(rank, trace::Operation::barrier);
  return {barriers.at(1).compute, barriers.at(2).compute};
}

std::string with_fake_papi() {
  return "SKELCAST_TRACE_COUNTERS=papi LD_LIBRARY_PATH=" + test_program("fake");
}

}  // namespace

TEST_CASE("a run's identity follows its arguments and inputs, and each launch has its own directory") {
  const Workspace workspace;
  const std::string launch = scenario("ring", 1) + " --input=data";
  REQUIRE(workspace.traced("echo 1 > data; " + launch + "; echo 2 > data; " + launch + " more").status == 0);
  REQUIRE(workspace.launches().size() == 2);
  const trace::Header first = trace::read_rank(workspace.launches()[0], 0).header;
  const trace::Header second = trace::read_rank(workspace.launches()[1], 0).header;

  CHECK(first.identity.program == "scenarios");
  CHECK(first.identity.argument_count == 2);
  CHECK_THAT(output_of("readelf -n " + test_program("scenarios")),
             Catch::Contains("Build ID: " + first.identity.build_id + "\n"));
  CHECK(first.identity.arguments_hash != second.identity.arguments_hash);
  REQUIRE(first.identity.inputs.size() == 1);
  CHECK(first.identity.inputs[0].size == 2);
  CHECK(first.identity.inputs != second.identity.inputs);

  CHECK(first.process_start <= first.init_start);
  CHECK(first.init_start < first.init_end);
  CHECK(first.end < second.init_start);
  CHECK(status(workspace.directory / "traces").permissions() == std::filesystem::perms::owner_all);
}

TEST_CASE("without counters a phase has its CPU time and working set, so that work and sleep differ") {
  const trace::RankTrace rank =
      Workspace{}.trace_of(scenario("phases", 1), "SKELCAST_TRACE_COUNTERS=off").ranks[0];
  const auto [work, sleep] = phases_of(rank);
  CHECK(rank.header.counter_source == trace::CounterSource::cpu_time);
  CHECK(rank.header.threads == 1);
  CHECK(work.cpu >= 290ms);
  CHECK(work.counters == trace::Counters{});
  CHECK(sleep.wall >= 199ms);
  CHECK(sleep.cpu < sleep.wall / 2);

  if (run("echo 1 > /proc/self/clear_refs").status != 0) return skip("the kernel has no referenced bits");
  REQUIRE_FALSE(rank.totals.working_sets.empty());
  for (const trace::WorkingSetSample& sample : rank.totals.working_sets) CHECK(sample.window >= 10ms);
  CHECK(work.working_set_bytes > 0);
}

TEST_CASE("with PAPI a phase has the counters that the processor offers") {
  const trace::RankTrace rank = Workspace{}.trace_of(scenario("phases", 1), with_fake_papi()).ranks[0];
  const auto [work, sleep] = phases_of(rank);
  CHECK(rank.header.counter_source == trace::CounterSource::papi);
  CHECK(work.counters.cycles >= 290'000'000);
  CHECK(work.counters.instructions == Approx(2 * work.counters.cycles));
  CHECK(work.counters.cache_misses == Approx(work.counters.cycles / 100));
  CHECK(work.counters.floating_point_operations == 0);
  CHECK(sleep.counters.cycles < work.counters.cycles / 10);
}

TEST_CASE("a PAPI that starts but counts nothing is not believed") {
  const trace::Trace whole =
      Workspace{}.trace_of(scenario("ring", 1), with_fake_papi() + " FAKE_PAPI_STUCK=1");
  CHECK(whole.ranks[0].header.counter_source == trace::CounterSource::cpu_time);
}

TEST_CASE("the machine's own PAPI is used exactly when a real read works") {
  const trace::RankTrace rank =
      Workspace{}.trace_of(scenario("phases", 1), "SKELCAST_TRACE_COUNTERS=papi").ranks[0];
  const bool counts = tracer::start_papi() != nullptr;
  CHECK((rank.header.counter_source == trace::CounterSource::papi) == counts);
  CHECK((phases_of(rank).first.counters.instructions > 0) == counts);
}

TEST_CASE("a hybrid job has its threads, and the CPU time of them all") {
  const trace::RankTrace rank = Workspace{}.trace_of(scenario("hybrid", 1)).ranks[0];
  CHECK(rank.header.threads == 3);
  CHECK(events_of(rank, trace::Operation::barrier).at(1).compute.cpu >= 400ms);
}

TEST_CASE(
    "far past the budget, totals are exact, ranks sample the same moments, and rare large calls are kept") {
  const trace::Trace whole = Workspace{}.trace_of(scenario("flood"), "SKELCAST_TRACE_EVENTS=8192");
  std::multiset<trace::Time> beginnings;
  for (const trace::RankTrace& rank : whole.ranks) {
    CHECK(rank.events.size() <= 2 * 8192);
    CHECK(rank.totals.calls.at("MPI_Sendrecv") == 300'000);
    CHECK(rank.totals.activity.sent_bytes == 8 * 300'000);
    CHECK(rank.totals.activity.collective_bytes == 3 << 20);
    CHECK_FALSE(rank.header.flags.tables_overflowed);
    REQUIRE(rank.heavy_examples.size() == 3);
    CHECK(rank.heavy_examples[2].sequence == 2);
    CHECK(rank.kept.size() > 1);
    for (const trace::TimeRange& range : rank.kept) beginnings.insert(range.begin);
  }

  // Ranges that touch are reported as one, so a beginning on one rank may lie inside a range of the other's.
  const auto covered = [&whole](trace::Time time) {
    return std::ranges::all_of(whole.ranks, [time](const trace::RankTrace& rank) {
      return std::ranges::any_of(
          rank.kept, [time](const auto& range) { return range.begin <= time && time <= range.end; });
    });
  };
  CHECK(std::ranges::count_if(beginnings, covered) >= 2);
}

TEST_CASE("ranks whose clocks are an hour apart are still matched") {
  const std::string skewed = " : -np 1 env LD_PRELOAD=" + test_program("libother_node.so") + " " +
                             test_program("scenarios") + " messages";
  const trace::Trace whole = Workspace{}.trace_of(scenario("messages", 1) + skewed);
  CHECK(whole.ranks[1].header.host == "elsewhere");
  CHECK(whole.ranks[1].header.init_end - whole.ranks[0].header.init_end > 59min);
  check_that_ranks_agree(whole);
}

TEST_CASE("a monitored launch counts its markers as a trace does, and nothing else") {
  const Workspace traced;
  const trace::Totals whole = traced.trace_of(scenario("ring")).ranks.at(0).totals;
  const auto& [marker, count] =
      *std::ranges::max_element(whole.course.back().counts, {}, [](const auto& each) { return each.second; });
  CHECK(whole.calls.at(std::string{core::kMarkerCalls.at(marker)}) == count);

  const Workspace monitored;
  const std::filesystem::path stage = monitored.directory / "stage";
  monitored.require_unchanged(
      scenario("ring"), "SKELCAST_TRACE_DIR=" + stage.string() + " SKELCAST_STAGE_DIR=" + stage.string() +
                            " SLURM_SKELCAST_MARKERS=" + std::to_string(core::bit_of(marker)));
  const std::filesystem::path launch = trace::list_launches(stage).at(0);
  const trace::Progress progress = trace::read_progress(launch).value();
  CHECK(progress.header.flags.monitored);
  CHECK(progress.totals.course.back().counts.at(marker) == count);
  CHECK(progress.totals.calls.size() == 2);
  CHECK_FALSE(std::filesystem::exists(launch / "rank-1.trace"));
  // A launch that is killed leaves nothing but its progress.
  std::filesystem::remove(launch / "rank-0.trace");
  CHECK(trace::has_arrived(stage));
}

}  // namespace skelcast::test
