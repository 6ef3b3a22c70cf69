// skelcast-replay: the skeleton interpreter, started under any MPI launcher or by itself.
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "core/installation.hpp"
#include "replayer/job_mpi.hpp"
#include "replayer/replay.hpp"
#include "replayer/solo.hpp"
#include "skeleton/format.hpp"

namespace skelcast::replayer {
namespace {

struct Arguments {
  std::string skeleton;
  std::string output;
  std::string scratch = ".";
  std::uint64_t scratch_mib = 4096;
  std::optional<double> budget;
  double deadline = 29;
  bool system_mpi = false;
  MpiChoice mpi;
};

void declare(CLI::App& app, Arguments& arguments) {
  const CLI::Range seconds(0.01, 86400.0);
  app.set_version_flag("-V,--version", fmt::format("skelcast-replay {}", core::version()));
  app.add_option("SKELETON", arguments.skeleton, "Without a reference in it, this is the reference replay")
      ->required();
  app.add_option("-o,--output", arguments.output, "Where rank 0 writes the result")->required();
  app.add_option("--scratch", arguments.scratch, "Where a private directory for file accesses is made")
      ->capture_default_str();
  app.add_option("--scratch-mib", arguments.scratch_mib, "The most that the scratch files may hold together")
      ->check(CLI::Range(1, 1 << 30))
      ->capture_default_str();
  app.add_option("--budget", arguments.budget,
                 "Seconds to aim for, launch included; by default a share of the run")
      ->check(seconds);
  app.add_option("--deadline", arguments.deadline,
                 "Seconds after which it exits with status 3 and a partial result")
      ->check(seconds)
      ->capture_default_str();
  app.add_option("--trust-user", arguments.mpi.trusted_users,
                 "A user beside root and oneself who may have installed the job's MPI")
      ->allow_extra_args(false);
  app.add_flag("--system-mpi", arguments.system_mpi,
               "Use the system's MPI of the same ABI, without the job's library and settings");
}

struct Prepared {
  std::optional<skeleton::Skeleton> skeleton;
  StartWorld* start_world = start_solo;
  std::string fault;
};

Prepared prepare(const Arguments& arguments) {
  Prepared prepared;
  try {
    const auto& skeleton = prepared.skeleton.emplace(skeleton::read_skeleton(arguments.skeleton));
    if (!skeleton.uses_mpi) return prepared;
    try {
      if (!arguments.system_mpi) adopt_job_mpi(skeleton.mpi, arguments.mpi);
    } catch (const std::exception& error) {
      // The system's MPI still lets the ranks agree on who reports it.
      prepared.fault = error.what();
    }
    prepared.start_world = load_mpi_module(skeleton.mpi.abi);
  } catch (const std::exception& error) {
    if (prepared.fault.empty()) prepared.fault = error.what();
  }
  return prepared;
}

/// Every rank finds the same fault in a skeleton, so one message is enough and nobody needs to abort.
std::optional<skeleton::Skeleton> agree_on(Prepared prepared, const std::string& file, const World& world) {
  auto& [skeleton, start_world, fault] = prepared;
  if (fault.empty() && skeleton->ranks != world.ranks()) {
    fault = fmt::format("{} was traced on {} ranks, but the launcher started {}; launch it on {}", file,
                        skeleton->ranks, world.ranks(), skeleton->ranks);
  }
  const auto first_failed = static_cast<skeleton::Rank>(
      world.reduced(fault.empty() ? world.ranks() : world.rank(), Reduction::min));
  if (first_failed == world.ranks()) return std::move(skeleton);
  if (first_failed == world.rank()) fmt::print(stderr, "skelcast-replay: {}\n", fault);
  return std::nullopt;
}

int run(const Arguments& arguments, std::chrono::steady_clock::time_point start) {
  const core::Seconds deadline(arguments.deadline);
  ResultWriter writer(arguments.output, start);
  Watchdog watchdog(start + std::chrono::duration_cast<std::chrono::nanoseconds>(deadline));
  Prepared prepared = prepare(arguments);
  const auto before_init = std::chrono::steady_clock::now();
  const std::unique_ptr<World> world{prepared.start_world()};
  ReplayOptions options{.scratch = arguments.scratch,
                        .scratch_bytes = arguments.scratch_mib << 20U,
                        .deadline = deadline,
                        .process_start = start,
                        .startup = std::chrono::steady_clock::now() - before_init};
  if (arguments.budget) options.budget = core::Seconds(*arguments.budget);
  const skeleton::Rank rank = world->rank();
  if (rank == 0) watchdog.before_deadline([&writer] { writer.write(/*cut_short=*/true); });

  const std::optional<skeleton::Skeleton> skeleton =
      agree_on(std::move(prepared), arguments.skeleton, *world);
  try {
    if (skeleton) replay(*world, *skeleton, options, watchdog, writer);
    if (rank == 0) writer.write(/*cut_short=*/false);
  } catch (const std::exception& error) {
    fmt::print(stderr, "skelcast-replay: rank {}: {}\n", rank, error.what());
    world->abort(1);
  }
  return skeleton ? 0 : 1;
}

}  // namespace
}  // namespace skelcast::replayer

int main(int argc, char** argv) {
  const auto start = skelcast::replayer::process_start();
  CLI::App app{"Replays a skeleton, under a launcher if its run used MPI, and writes what its windows took.",
               "skelcast-replay"};
  skelcast::replayer::Arguments arguments{.mpi = {.arguments = argv}};
  declare(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return run(arguments, start);
}
