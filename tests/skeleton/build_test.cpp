#include <catch2/catch.hpp>

#include "skeleton/summarise.hpp"
#include "tests/skeleton/examples.hpp"
#include "tests/support/places.hpp"
#include "tests/support/trace_files.hpp"

namespace skelcast::skeleton {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using synthetic::Launch;

void ten_reductions(Launch& launch) {
  for (int step = 0; step < 10; ++step) {
    launch.compute_everywhere(1ms);
    launch.collective({});
  }
}

std::vector<Doubt> doubts_about(const trace::Trace& traced) {
  std::vector<Doubt> doubts;
  for (const Warning& warning : build_skeleton(traced).warnings) doubts.push_back(warning.doubt);
  return doubts;
}

/// A run of one rank that is a single gap of 1 ms.
std::vector<Operation> operations_of_gap(const trace::Compute& gap, std::int32_t threads) {
  trace::Trace traced = trace_of(1, [](Launch& launch) { launch.compute(0, 1ms); });
  traced.ranks[0].header.threads = threads;
  traced.ranks[0].events[0].compute = gap;
  return build_skeleton(traced).windows.at(0).operations[0];
}

std::filesystem::path file_of_rank_two(const std::filesystem::path& launch, const trace::Trace& traced) {
  trace::write_rank(launch, traced.ranks[2]);
  std::filesystem::path file = std::filesystem::directory_iterator(launch)->path();
  trace::write_launch(launch, traced);
  return file;
}

}  // namespace

TEST_CASE("a missing or truncated rank's trace is refused by name") {
  const test::TemporaryDirectory directory;
  const trace::Trace traced = trace_of(4, ten_reductions);
  const std::filesystem::path file = file_of_rank_two(directory / "launch", traced);
  REQUIRE(build_skeleton(directory / "launch") == build_skeleton(traced));

  std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
  CHECK_THROWS_WITH(build_skeleton(directory / "launch"), Contains("rank 2"));
  std::filesystem::remove(file);
  CHECK_THROWS_WITH(build_skeleton(directory / "launch"), Contains("rank 2"));
}

TEST_CASE("ranks that do not form one launch are refused by name") {
  trace::Trace traced = trace_of(4, ten_reductions);
  SECTION("a rank of a wider launch") {
    traced.ranks[3].header.ranks = 8;
    CHECK_THROWS_WITH(build_skeleton(traced), Contains("rank 3 belongs to another launch"));
  }
  SECTION("a communicator with a stranger") {
    traced.ranks[1].communicators.push_back({trace::CommunicatorId{9}, {1, 4}});
    CHECK_THROWS_WITH(build_skeleton(traced), Contains("rank 1 is damaged"));
  }
  SECTION("more ranks than the limit") {
    traced.ranks[0].header.ranks = 2'000'000'000;
    CHECK_THROWS_WITH(build_skeleton(traced), Contains("2000000000 ranks"));
  }
}

TEST_CASE("a job that does nothing still has a skeleton") {
  const Skeleton skeleton = skeleton_of(GENERATE(1, 3), [](Launch&) {});
  CHECK(skeleton.windows.size() == 1);
  CHECK(skeleton.warnings.empty());
}

TEST_CASE("what a skeleton cannot stand for becomes a warning") {
  trace::Trace traced = trace_of(3, ten_reductions);
  REQUIRE(doubts_about(traced).empty());
  SECTION("a killed job, whose ranks flushed at different moments") {
    for (trace::RankTrace& rank : traced.ranks) {
      rank.events.resize(6 + static_cast<std::size_t>(rank.header.rank));
      rank.header.end = rank.kept.back().end = rank.events.back().end;
      rank.header.flags.partial = true;
    }
    CHECK(doubts_about(traced) == std::vector{Doubt::partial_trace});
    CHECK(summarise(build_skeleton(traced)).partial);
  }
  SECTION("one-sided communication") {
    traced.ranks[2].totals.unmodelled_calls["MPI_Put"] = 12;
    CHECK_THAT(build_skeleton(traced).warnings.at(0).text, Contains("MPI_Put (12)"));
  }
  SECTION("a collective that a member never joined") {
    traced.ranks[1].events[4].sequence = 99;
    CHECK(doubts_about(traced) == std::vector{Doubt::unmatched_events});
  }
  SECTION("a rank that kept no events") {
    traced.ranks[1].events.clear();
    traced.ranks[1].kept.clear();
    CHECK(doubts_about(traced) == std::vector{Doubt::unbalanced_sample});
  }
}

TEST_CASE("ranks that rely on buffering to send head to head get non-blocking sends") {
  const Skeleton skeleton = skeleton_of(2, [](Launch& launch) {
    launch.send_buffered({{0, 1, 100}, {1, 0, 200}});
  });
  const std::vector<Operation> expected{Send{.peer = 1, .bytes = 100, .request = 0},
                                        Receive{.peer = 1, .bytes = 200}, Wait{{0}}};
  CHECK(skeleton.windows.at(0).operations[0] == expected);
}

TEST_CASE("messages that overtook each other keep their pairing through their tags") {
  const Skeleton skeleton = skeleton_of(2, [](Launch& launch) {
    launch.send_buffered({{0, 1, 100, 70'000}, {0, 1, 200, 5}});
  });
  const std::vector<Operation> expected{Receive{.peer = 0, .tag = 1, .bytes = 200},
                                        Receive{.peer = 0, .tag = 0, .bytes = 100}};
  CHECK(skeleton.windows.at(0).operations[1] == expected);
}

TEST_CASE("a gap is told apart into serial work, parallel work, sleep and busy waiting") {
  const auto microseconds = [](std::chrono::nanoseconds time) { return Approx(time / 1.0us).epsilon(0.005); };
  const auto threaded = operations_of_gap({.wall = 1ms, .cpu = 3250us}, 4);
  REQUIRE(threaded.size() == 2);
  CHECK(microseconds(std::get<Compute>(threaded[0]).cpu_time) == 250);
  CHECK(microseconds(std::get<Compute>(threaded[1]).cpu_time) == 3000);
  CHECK(std::get<Compute>(threaded[1]).threads == 4);

  const auto polling = std::get<Compute>(
      operations_of_gap({.wall = 1ms, .cpu = 700us, .polling = 100us, .failed_polls = 50}, 1).at(0));
  CHECK(microseconds(polling.cpu_time) == 600);
  CHECK(microseconds(polling.off_cpu_time) == 300);
  CHECK(polling.failed_polls == 50);

  CHECK(operations_of_gap({.wall = 1ms, .cpu = 1ms, .polling = 800us, .failed_polls = 20'000}, 1).empty());
  const auto fine_grained =
      operations_of_gap({.wall = 1ms, .cpu = 1ms, .polling = 550us, .failed_polls = 16'384}, 1);
  CHECK(std::get<Compute>(fine_grained.at(0)).failed_polls == 16'384);
}

TEST_CASE("the same work has the same identity, whichever rank read the input") {
  trace::Trace traced = trace_of(2, ten_reductions);
  traced.ranks[0].header.identity.inputs = {{100, 1}};
  const core::Digest identity = summarise(build_skeleton(traced)).identity;
  std::swap(traced.ranks[0].header.identity.inputs, traced.ranks[1].header.identity.inputs);
  CHECK(summarise(build_skeleton(traced)).identity == identity);
  traced.ranks[1].header.identity.inputs = {{100, 2}};
  CHECK(summarise(build_skeleton(traced)).identity != identity);
}

}  // namespace skelcast::skeleton
