#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "skeleton/description/wording.hpp"
#include "skeleton/program/program_tree.hpp"
#include "tests/skeleton/examples.hpp"

namespace skelcast::skeleton {
namespace {

using namespace std::chrono_literals;
using synthetic::Launch;

/// Each statement as "call peer @ranks" or "trips @ranks", indented by its depth.
std::vector<std::string> outline_of(const Skeleton& skeleton) {
  std::vector<std::string> outline;
  for (const Statement& statement : skeleton.program.statements) {
    const std::string what = statement.is_loop() ? std::to_string(statement.most_trips) : statement.call;
    const std::string peer = description::peer_in_words(skeleton.pattern, statement.peer);
    outline.push_back(std::string(statement.depth, ' ') + what + (peer.empty() ? "" : " " + peer) + " @" +
                      to_string(skeleton.program.rank_sets[statement.rank_set]));
  }
  return outline;
}

/// The calls that one rank makes when it runs the program, which must have no varying trip counts.
void unfold_for(const Skeleton& skeleton, Rank rank, std::span<const Statement> statements,
                std::vector<Rank>& peers) {
  for (auto head = statements.begin(); head != statements.end();) {
    const auto next = std::find_if(head + 1, statements.end(),
                                   [&](const Statement& each) { return each.depth == head->depth; });
    if (std::ranges::count(to_ranks(skeleton.program.rank_sets[head->rank_set]), rank) > 0) {
      for (std::uint64_t trip = 0; trip < head->most_trips; ++trip) {
        unfold_for(skeleton, rank, {head + 1, next}, peers);
      }
      if (const auto peer = resolve_peer(skeleton.pattern, rank, head->peer)) peers.push_back(*peer);
    }
    head = next;
  }
}

}  // namespace

TEST_CASE("a grid is recognised with its extents and its edges") {
  const Pattern grid = GENERATE(
      Pattern{PatternKind::ring, {7, 1, 1}}, Pattern{PatternKind::ring, {3, 1, 1}, false},
      Pattern{PatternKind::ring, {4, 1, 1}}, Pattern{PatternKind::stencil_2d, {2, 2, 1}},
      Pattern{PatternKind::stencil_2d, {6, 4, 1}}, Pattern{PatternKind::stencil_2d, {3, 5, 1}, false},
      Pattern{PatternKind::stencil_3d, {2, 2, 2}}, Pattern{PatternKind::stencil_3d, {5, 4, 3}},
      Pattern{PatternKind::stencil_3d, {4, 4, 4}, false});
  CHECK(to_string(stencil_skeleton(grid, 5).pattern) == to_string(grid));
}

TEST_CASE("shapes that are not grids are named too") {
  const auto kind_of = [](Rank ranks, const Program& program) {
    return name_of(skeleton_of(ranks, program).pattern.kind);
  };
  CHECK(kind_of(9, [](Launch& launch) { run_master_and_workers(launch, 100); }) == "master_workers");
  CHECK(kind_of(3, [](Launch& launch) { run_master_and_workers(launch, 100); }) == "master_workers");
  CHECK(kind_of(4, [](Launch& launch) { launch.collective({}); }) == "independent");
  CHECK(kind_of(4, [](Launch& launch) { launch.collective({.bytes = 1 << 20}); }) == "collectives");
  CHECK(kind_of(4, [](Launch& launch) {
          launch.collective({trace::Operation::alltoall, 1 << 20});
        }) == "all_to_all");
  CHECK(kind_of(8, [](Launch& launch) {
          for (Rank pair = 0; pair < 64; ++pair) launch.exchange({{pair / 8, pair % 8, 1000}});
        }) == "all_to_all");
  CHECK(kind_of(13, [](Launch& launch) {
          for (Rank rank = 1; rank < 13; ++rank) launch.send({rank, rank / 2, 1000});
        }) == "irregular");
}

TEST_CASE("the ends of a chain merge into the loops of its interior") {
  const std::vector<std::string> expected{"4 @0-5",
                                          " 10 @0-5",
                                          "  MPI_Irecv rank-1 @1-5",
                                          "  MPI_Irecv rank+1 @0-4",
                                          "  MPI_Isend rank+1 @0-4",
                                          "  MPI_Isend rank-1 @1-5",
                                          "  MPI_Waitall @0-5",
                                          " MPI_Allreduce @0-5",
                                          "MPI_Finalize @0-5"};
  CHECK(outline_of(stencil_skeleton({.extents = {6, 1, 1}, .periodic = false})) == expected);
}

TEST_CASE("the merged program of any stencil unfolds to each rank's own messages") {
  CHECK(rc::check([] {
    const auto extent = rc::gen::resize(100, rc::gen::inRange(1, 5));
    const Pattern grid{.extents = {*extent + 1, *extent, std::min(*extent, 3)},
                       .periodic = *rc::gen::arbitrary<bool>()};
    const trace::Trace traced =
        trace_of(grid.extents[0] * grid.extents[1] * grid.extents[2], [&](Launch& launch) {
          run_stencil(launch, {.grid = grid, .steps = 6, .work = 100us, .steps_a_reduction = 3});
        });
    const Skeleton skeleton = build_skeleton(traced);
    for (const trace::RankTrace& rank : traced.ranks) {
      std::vector<Rank> expected;
      for (const trace::Event& event : rank.events) {
        if (event.peer != trace::kNoRank) expected.push_back(event.peer);
      }
      std::vector<Rank> unfolded;
      unfold_for(skeleton, rank.header.rank, skeleton.program.statements, unfolded);
      RC_ASSERT(unfolded == expected);
    }
  }));
}

TEST_CASE("sizes that change do not stop a loop from folding") {
  const Skeleton skeleton = skeleton_of(2, [](Launch& launch) {
    for (std::uint64_t step = 1; step <= 50; ++step) launch.collective({.bytes = 100 * step});
  });
  REQUIRE(outline_of(skeleton) ==
          std::vector<std::string>{"50 @0-1", " MPI_Allreduce @0-1", "MPI_Finalize @0-1"});
  CHECK(skeleton.program.statements[1].fewest_bytes == 100);
  CHECK(skeleton.program.statements[1].most_bytes == 5000);
}

TEST_CASE("a program too irregular to keep whole keeps its costly loop") {
  const Skeleton skeleton = skeleton_of(6, [](Launch& launch) {
    run_random_program(launch, 1, 3000);
    for (int step = 0; step < 777; ++step) {
      launch.compute_everywhere(1s);
      launch.collective({trace::Operation::barrier, 0});
    }
  });
  CHECK(skeleton.program.omitted_statements > 0);
  CHECK(skeleton.program.statements.size() < 300);
  CHECK(std::ranges::count(outline_of(skeleton), "777 @0-5") == 1);
}

TEST_CASE("pruning many loops leaves the calls in the costliest of them") {
  std::vector<program::Node> loops(10);
  for (std::size_t index = 0; index < loops.size(); ++index) {
    const double seconds = 1 + 0.01 * static_cast<double>(index);
    loops[index].body.assign(3, {.symbol = 1, .measures = {.total_seconds = seconds}});
    loops[index].measures.total_seconds = 3 * seconds;
  }
  CHECK(program::prune(loops, 8) == 32);
  REQUIRE(loops.size() == 3);
  CHECK(loops[1].body.size() == 3);
  CHECK(loops[2].body.size() == 3);
}

TEST_CASE("a pattern refits to rank counts that were never traced") {
  const Pattern cube{PatternKind::stencil_3d, {2, 2, 2}};
  CHECK(with_ranks(cube, 4096) == Pattern{PatternKind::stencil_3d, {16, 16, 16}});
  CHECK(with_ranks(cube, 24) == Pattern{PatternKind::stencil_3d, {4, 3, 2}});
  CHECK(with_ranks({PatternKind::stencil_2d, {2, 2, 1}}, 48) == Pattern{PatternKind::stencil_2d, {8, 6, 1}});
  CHECK_FALSE(with_ranks({.kind = PatternKind::irregular}, 16));
}

}  // namespace skelcast::skeleton
