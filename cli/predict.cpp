// skelcast predict: replays a skeleton under a launcher, and says how long the whole launch would take there.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/launching.hpp"
#include "cli/local_model.hpp"
#include "cli/mpich_launch.hpp"
#include "estimator/replay/prediction.hpp"
#include "skeleton/format.hpp"

namespace skelcast::cli {
namespace {

/// `model` is null for a replay.
void print_launch_prediction(const core::RuntimeDistribution& runtime, const skeleton::Skeleton& skeleton,
                             const skeleton::replay::Result& probe, const char* model, const Output& output) {
  const core::Seconds traced = skeleton.launch_time;
  if (output.json) {
    print_json({{"predicted_seconds", runtime.median.count()},
                {"low_seconds", runtime.low().count()},
                {"high_seconds", runtime.high().count()},
                {"probe_seconds", probe.launch.count()},
                {"recorded_seconds", traced.count()},
                {"windows_replayed", probe.times.size()},
                {"cut_short", probe.cut_short},
                {"source", model != nullptr ? "model" : "probe"},
                {"model", model != nullptr ? nlohmann::json(model) : nlohmann::json()}});
    return;
  }
  // Launches on a laptop take seconds, which whole seconds would not tell apart.
  const auto cell = [](core::Seconds time) {
    const long long hundredths = std::llround(time.count() * 100);
    const std::chrono::seconds whole(hundredths / 100);
    return fmt::format("{}.{:02}", core::format_duration(whole), hundredths % 100);
  };
  output.print({{"Predicted", "Low", "High", "Recorded", "Probe"},
                {{cell(runtime.median), cell(runtime.low()), cell(runtime.high()), cell(traced),
                  cell(probe.launch)}}});
  if (output.for_people() && !output.no_header)
    fmt::print("\nNine runs in ten should end between Low and High.\n");
}

int predict_skeleton(ReplayRequest request, const Output& output) {
  for (const auto& seconds : {request.budget_seconds, request.deadline_seconds}) {
    const bool valid = !seconds || (*seconds >= 0.01 && *seconds <= 86400);
    if (!valid) throw UsageError("--budget and --deadline take from 0.01 to 86400 seconds");
  }
  if (!std::filesystem::is_directory(request.scratch)) {
    throw UsageError(fmt::format("--scratch {} is not a directory", request.scratch.string()));
  }
  const skeleton::Skeleton skeleton = skeleton::read_skeleton(request.skeleton);
  if (skeleton.reference_replay.empty()) {
    throw std::runtime_error(fmt::format("{} has no reference replay; make it again with `skelcast record`",
                                         request.skeleton.string()));
  }
  if (request.launcher.empty() && skeleton.uses_mpi)
    request.launcher = default_launcher(skeleton.ranks, skeleton.mpi.abi);

  const skeleton::replay::Result probe = [&] {
    Progress progress;
    progress.show(fmt::format("Replaying {} windows on {} ranks", skeleton.windows.size(), skeleton.ranks));
    return run_replay(request);
  }();
  const auto prediction = estimator::replay::predict_launch(skeleton, probe);
  if (const auto* abstention = std::get_if<core::Abstention>(&prediction)) {
    throw std::runtime_error("no prediction: " + abstention->reason);
  }
  print_launch_prediction(std::get<core::RuntimeDistribution>(prediction), skeleton, probe, nullptr, output);
  return 0;
}

int predict_by_model(const std::string& file, std::uint32_t ranks, const Output& output) {
  if (ranks == 0) throw UsageError("--ranks takes a number from 1");
  const skeleton::Skeleton skeleton = skeleton::read_skeleton(file);
  const auto [runtime, model] = model_here(skeleton, ranks);
  print_launch_prediction(runtime, skeleton, {}, model, output);
  return 0;
}

void declare_predict(Options& options) {
  auto file = options.argument<std::string>("FILE", "A skeleton from `skelcast record`");
  auto launcher = options.option<CommandLine>(
      "LAUNCHER", "After --; by default mpirun with the traced ranks, or none without MPI");
  auto ranks = options.option<std::uint32_t>(
      "--ranks", "Ask the model about so many ranks on this machine, with no replay");
  auto scratch = options.option<std::string>(
      "--scratch",
      "A directory that every node shares, on the file system that the program writes to (default: .)");
  auto scratch_mib =
      options.option<std::uint64_t>("--scratch-mib", "The most that is written there (default: 4096)");
  auto budget = options.option<double>("--budget", "Seconds to spend (default: a share of the run)");
  auto deadline =
      options.option<double>("--deadline", "Seconds after which the replay is cut off (default: 29)");
  auto trusted = options.option<std::string>(
      "--trust-user", "A user beside root and yourself who may have installed the recorded run's MPI");
  auto system_mpi =
      options.flag("--system-mpi", "Use Skelcast's own MPI, without the recorded run's library and settings");
  options.examples({"skelcast predict melt.skel", "skelcast predict farm.skel --ranks 17",
                    "skelcast predict pack.skel -- taskset -c 0",
                    "skelcast predict melt.skel -- mpirun -np 2 --mca btl self,tcp",
                    "skelcast predict melt.skel -- srun --mpi=pmix -n 2 -p other"});
  options.runs([=](const Output& output) {
    if (*ranks && *launcher) throw UsageError("--ranks replays nothing, so it takes no launcher");
    if (*ranks) return predict_by_model(*file, **ranks, output);
    return predict_skeleton({.skeleton = *file,
                             .launcher = launcher->value_or(CommandLine{}),
                             .scratch = scratch->value_or("."),
                             .budget_seconds = *budget,
                             .deadline_seconds = *deadline,
                             .scratch_mib = *scratch_mib,
                             .trusted_users = *trusted ? std::vector{**trusted} : std::vector<std::string>{},
                             .system_mpi = *system_mpi},
                            output);
  });
}

const Command kPredict{Group::offline, "predict", "Replay a skeleton, and predict the time of its launch",
                       declare_predict};

}  // namespace
}  // namespace skelcast::cli
