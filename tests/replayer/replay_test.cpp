// skelcast-replay itself, under each MPI and under none.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "core/files.hpp"
#include "skeleton/format.hpp"
#include "skeleton/replay/reference.hpp"
#include "tests/replayer/examples.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"
#include "trace/reader.hpp"

namespace skelcast::test::replaying {

using namespace std::chrono_literals;
using Catch::Contains;
using skeleton::replay::Result;

struct Replay {
  explicit Replay(const skeleton::Skeleton& skeleton) {
    skeleton::write_skeleton(directory / "skeleton", skeleton);
    std::filesystem::create_directory(directory / "scratch");
  }

  [[nodiscard]] Finished run_under(const std::string& launcher, const std::string& options = "") const {
    return run(fmt::format("cd {}; {} skelcast-replay skeleton --output result --scratch scratch {}",
                           shell_word(directory.path().string()), launcher, options));
  }

  [[nodiscard]] Result result() const {
    return skeleton::replay::decode(core::read_file(directory / "result", skeleton::replay::kMaxResultBytes));
  }

  [[nodiscard]] bool left_nothing() const { return std::filesystem::is_empty(directory / "scratch"); }

  TemporaryDirectory directory;
};

/// A window that ends at once, and one of an hour that has begun to write.
skeleton::Skeleton endless() {
  auto skeleton = skeleton_of({exchange_window(1ms, 8, 1e7), exchange_window(1h, 8, 1, 1)});
  skeleton.files.resize(1);
  auto& steps = skeleton.windows[1].operations[0];
  steps.insert(steps.begin(), skeleton::FileAccess{.bytes = 4096});
  return skeleton;
}

TEST_CASE("a replay of every kind of operation finishes on 4 and 8 ranks and leaves no file") {
  const int ranks = GENERATE(4, 8);
  const auto skeleton = every_operation(ranks);
  const Replay replay(skeleton);
  const Finished finished = replay.run_under(mpirun(ranks), "--budget 0.1 --deadline 200");
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  CHECK(skeleton::replay::belongs_to(replay.result(), skeleton));
  CHECK(replay.result().times.size() == 1);
  CHECK(replay.left_nothing());
}

TEST_CASE("a skeleton of an MPICH run is replayed under MPICH") {
  auto skeleton = every_operation(2);
  skeleton.mpi.abi = trace::MpiAbi::mpich;
  const Replay replay(skeleton);
  const Finished finished = replay.run_under("mpirun.mpich -np 2", "--budget 0.1 --deadline 200");
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  CHECK(skeleton::replay::belongs_to(replay.result(), skeleton));
  CHECK(replay.left_nothing());
}

TEST_CASE("a run that used no MPI is replayed in one process that loads none") {
  skeleton::Window window{.traced_duration = 2ms};
  window.operations.push_back({skeleton::Compute{.cpu_time = 2ms}, skeleton::FileAccess{.bytes = 4096}});
  auto skeleton = skeleton_of({window});
  skeleton.files.resize(1);
  skeleton.uses_mpi = false;
  const Replay replay(skeleton);
  const Finished finished = replay.run_under("LD_DEBUG=libs", "--budget 0.1 --deadline 200");
  REQUIRE(finished.status == 0);
  CHECK_THAT(finished.err, !Contains("libmpi") && !Contains("libskelcast"));
  CHECK(finished.err.find("transferring control") == finished.err.rfind("transferring control"));
  CHECK_FALSE(replay.result().times.empty());
  CHECK(replay.left_nothing());
}

TEST_CASE("the tracer sees a replay make the calls that the skeleton stands for") {
  const Replay replay(every_operation(2));
  const std::string traced =
      fmt::format("LD_PRELOAD={} SKELCAST_TRACE_DIR=$PWD/traces {}",
                  shell_word(built_path("lib/skelcast/libskelcast-preload.so").string()), mpirun(2));
  REQUIRE(replay.run_under(traced, "--budget 0.1 --deadline 200").status == 0);
  const auto launches = trace::list_launches(replay.directory / "traces");
  REQUIRE(launches.size() == 1);
  auto calls = trace::read_rank(launches.front(), 0).totals.calls;
  for (const std::string name : {"Send",
                                 "Ssend",
                                 "Issend",
                                 "Ibarrier",
                                 "Ibcast",
                                 "Ireduce",
                                 "Iallreduce",
                                 "Iscan",
                                 "Igather",
                                 "Iscatter",
                                 "Iallgather",
                                 "Ialltoall",
                                 "Ireduce_scatter_block",
                                 "Igatherv",
                                 "Iscatterv",
                                 "Iallgatherv",
                                 "Ireduce_scatter",
                                 "Ialltoallv",
                                 "File_write_at_all",
                                 "File_read_at_all",
                                 "File_read_at"}) {
    INFO(name);
    CHECK(calls["MPI_" + name] == 1);
  }
}

TEST_CASE("the hard deadline ends a replay inside a window and keeps what was measured") {
  const Replay replay(endless());
  const Finished finished = replay.run_under(mpirun(2), "--deadline 6");
  CHECK(finished.status == 3);
  const Result result = replay.result();
  CHECK(result.cut_short);
  REQUIRE(result.times.size() == 1);
  CHECK(result.times[0].window == 0);
  CHECK(replay.left_nothing());
}

TEST_CASE("a replay that is cancelled removes its scratch files") {
  const Replay replay(endless());
  const Finished finished =
      replay.run_under(mpirun(2),
                       "--deadline 200 & "
                       "until compgen -G 'scratch/*/file*'; do sleep 0.05; done; kill $!; wait");
  CHECK_THAT(finished.out, Contains("file0.rank0"));
  CHECK(replay.left_nothing());
}

TEST_CASE("a replay refuses by name what it cannot run") {
  const Replay replay(every_operation(2));
  std::string cause;
  Finished finished;
  SECTION("the wrong number of ranks") {
    finished = replay.run_under(mpirun(3));
    cause = "traced on 2 ranks, but the launcher started 3";
  }
  SECTION("a truncated skeleton") {
    std::filesystem::resize_file(replay.directory / "skeleton", 100);
    finished = replay.run_under(mpirun(2));
    cause = "skelcast-replay: skeleton";
  }
  SECTION("a scratch directory that does not exist") {
    std::filesystem::remove(replay.directory / "scratch");
    finished = replay.run_under(mpirun(2));
    cause = "cannot make a scratch directory in scratch: No such file";
  }
  CHECK(finished.status == 1);
  CHECK_THAT(finished.err, Contains(cause));
  CHECK_FALSE(std::filesystem::exists(replay.directory / "result"));
}

}  // namespace skelcast::test::replaying
