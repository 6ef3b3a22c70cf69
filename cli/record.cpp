// skelcast record: runs a command under the watcher and the tracer, and writes its skeleton with the
// reference replay.
#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/command.hpp"
#include "cli/launching.hpp"
#include "cli/mpich_launch.hpp"
#include "cli/watching.hpp"
#include "core/files.hpp"
#include "core/installation.hpp"
#include "core/trace_variables.hpp"
#include "skeleton/build.hpp"
#include "skeleton/format.hpp"
#include "skeleton/limits.hpp"
#include "skeleton/replay/reference.hpp"
#include "skeleton/watched/watched_run.hpp"
#include "trace/fingerprint.hpp"
#include "trace/reader.hpp"

namespace skelcast::cli {
namespace recording {
namespace {

namespace fs = std::filesystem;

struct Request {
  fs::path file;
  CommandLine launch;
  std::optional<CommandLine> launcher;
};

CommandLine split_words(const std::string& text) {
  const boost::escaped_list_separator<char> like_a_shell("\\", " \t", "\"'");
  CommandLine words;
  try {
    for (const std::string& word : boost::tokenizer(text, like_a_shell)) {
      if (!word.empty()) words.push_back(word);
    }
  } catch (const boost::escaped_list_error& error) {
    throw UsageError(fmt::format("--launcher: {}", error.what()));
  }
  return words;
}

/// Checked before the run, which may be long.
void require_writable(const fs::path& file) {
  if (fs::is_directory(file)) throw std::runtime_error(file.string() + " is a directory; name a file");
  // The skeleton is renamed into place, which for root would replace even a device such as /dev/null.
  if (fs::is_other(file)) throw std::runtime_error(file.string() + " is a device or pipe; name a file");
  if (::access(file.parent_path().c_str(), W_OK) != 0) core::throw_errno("cannot write " + file.string());
}

/// mpirun passes these to other hosts by itself, and they leave LD_PRELOAD to other tools.
std::map<std::string, std::string> tracing_environment(const fs::path& directory) {
  const fs::path hook = core::installed_library(core::kHookDirectoryName);
  if (!fs::is_directory(hook.parent_path()))
    throw std::runtime_error(hook.parent_path().string() + " is missing; install Skelcast again");
  return {{core::kComponentPathVariable, core::kComponentPathStart + hook.string() + core::kComponentPathEnd},
          {core::kDirectoryVariable, directory},
          {core::kForwardedDirectoryVariable, directory}};
}

/// The words before the traced program. Nothing when a script or a list of programs hides where it begins.
std::optional<CommandLine> launcher_within(const CommandLine& launch, const trace::RunIdentity& traced) {
  if (std::ranges::count(launch, ":") > 0) return std::nullopt;
  const auto is_program = [&](const std::string& word) {
    const fs::path name = fs::path(word).filename();
    return name == fs::path(traced.command).filename() || name == traced.program;
  };
  // Counting back over its arguments is not misled by an option's value of the same name.
  if (traced.argument_count < launch.size()) {
    const auto program = launch.end() - traced.argument_count - 1;
    if (is_program(*program)) return CommandLine(launch.begin(), program);
  }
  const auto program = std::ranges::find_if(launch, is_program);
  if (program == launch.end()) return std::nullopt;
  return CommandLine(launch.begin(), program);
}

CommandLine choose_launcher(const Request& request, const trace::Header& traced) {
  if (request.launcher) return *request.launcher;
  if (auto found = launcher_within(request.launch, traced.identity)) return *found;
  CommandLine usual = default_launcher(traced.ranks, traced.mpi.abi);
  fmt::print(stderr,
             "skelcast: the launcher of {} cannot be told from the command, so the reference replay runs "
             "under `{}`; name another with --launcher\n",
             printable(traced.identity.program), fmt::join(usual, " "));
  return usual;
}

fs::path longest_of(const std::vector<fs::path>& launches) {
  if (launches.size() == 1) return launches.front();
  fmt::print(stderr, "skelcast: the command made {} MPI launches; the skeleton is of the longest\n",
             launches.size());
  return std::ranges::max(launches, {}, [](const fs::path& launch) {
    const trace::Header header = trace::read_rank(launch, 0).header;
    return header.end - header.init_end;
  });
}

std::vector<std::string> owners_along(const fs::path& file) {
  std::set<std::string> owners;
  std::error_code absent;
  for (fs::path part = fs::canonical(file, absent); part.has_relative_path(); part = part.parent_path()) {
    struct stat status {};
    const passwd* owner = ::stat(part.c_str(), &status) == 0 ? ::getpwuid(status.st_uid) : nullptr;
    if (owner != nullptr) owners.insert(owner->pw_name);
  }
  return {owners.begin(), owners.end()};
}

/// By these a job with the same command finds the skeleton, once it is imported.
void identify_command(const CommandLine& command, skeleton::RunIdentity& identity) {
  const std::span arguments = std::span{command}.subspan(1);
  identity.command = command.front();
  if (identity.program.empty()) identity.program = fs::path{command.front()}.filename();
  identity.argument_count = static_cast<std::uint32_t>(arguments.size());
  identity.arguments_hash = trace::hash_arguments(arguments);
  core::Digest inputs = core::Digest{}.with(identity.arguments_hash);
  std::set<std::uint64_t> fingerprints;
  for (const std::string& word : command) {
    std::error_code absent;
    const auto file = fs::is_regular_file(word, absent) ? trace::fingerprint_file(word) : std::nullopt;
    if (file && fingerprints.size() < skeleton::limits::kInputFingerprints)
      fingerprints.insert(file->fingerprint);
  }
  for (const std::uint64_t fingerprint : fingerprints) inputs = inputs.with(fingerprint);
  identity.input_fingerprints.assign(fingerprints.begin(), fingerprints.end());
  identity.input_digest = inputs.hex();
}

skeleton::Skeleton save_skeleton(const Request& request, const fs::path& traces,
                                 const WatchedLaunch& watched) {
  const std::vector<fs::path> launches = trace::list_launches(traces);
  const std::span watches{&watched.watch, 1};
  Progress progress;
  skeleton::Skeleton skeleton;
  CommandLine launcher = request.launcher.value_or(CommandLine{});
  if (launches.empty()) {
    skeleton = skeleton::build_outside(watches, {}).value();
    if (skeleton.identity.threads > 1 && watched.watch.programs.front().loaded_mpi) {
      throw std::runtime_error(
          fmt::format("`{}` loaded an MPI and left no trace, so there is no skeleton: it must call MPI_Init "
                      "in an Open MPI 3 to 5 that can load components, or in an MPI of MPICH's ABI that it "
                      "is linked with, and have 140 MiB a rank to spare",
                      fmt::join(request.launch, " ")));
    }
    identify_command(request.launch, skeleton.identity);
    if (watched.run.status != 0)
      skeleton.warnings.push_back(
          {skeleton::Doubt::partial_trace, "the program failed, so its time is a lower bound"});
  } else {
    const fs::path traced = longest_of(launches);
    launcher = choose_launcher(request, trace::read_rank(traced, 0).header);
    progress.show("Building the skeleton");
    skeleton = skeleton::build_skeleton(traced);
    skeleton::add_watched(watches, skeleton::span_of_launch(traced), skeleton);
    if (launches.size() == 1)
      skeleton.launch_time = std::chrono::duration_cast<std::chrono::nanoseconds>(watched.run.wall);
  }
  // Written now, so that it can still be shown if the replay fails.
  skeleton::write_skeleton(request.file, skeleton);

  progress.show("Replaying it for reference");
  // This user has just run that MPI, and so trusts whoever installed it.
  const ReplayRequest replay{.skeleton = request.file,
                             .launcher = launcher,
                             .scratch = ".",
                             .trusted_users = owners_along(skeleton.mpi.library)};
  skeleton::replay::attach_reference(skeleton, run_replay(replay));
  skeleton::write_skeleton(request.file, skeleton);
  return skeleton;
}

void report(const Request& request, const skeleton::Skeleton& skeleton, int status, const Output& output) {
  const double seconds = core::Seconds(skeleton.launch_time).count();
  std::vector<std::string> warnings;
  warnings.reserve(skeleton.warnings.size());
  for (const skeleton::Warning& warning : skeleton.warnings) warnings.push_back(warning.text);
  if (output.json) {
    print_json({{"file", request.file.string()},
                {"program", skeleton.identity.program},
                {"ranks", skeleton.ranks},
                {"recorded_seconds", seconds},
                {"windows", skeleton.windows.size()},
                {"exit_status", status},
                {"warnings", warnings}});
    return;
  }
  // Standard output is the program's alone.
  for (const std::string& warning : warnings) fmt::print(stderr, "skelcast: {}\n", printable(warning));
  fmt::print(stderr, "skelcast: wrote {}: {} {}, {:.2f} s in {} windows\n", printable(request.file.string()),
             printable(skeleton.identity.program),
             skeleton.uses_mpi ? fmt::format("on {} ranks", skeleton.ranks) : "without MPI", seconds,
             skeleton.windows.size());
}

int record(const Request& request, const Output& output) {
  require_writable(request.file);
  // Beside the skeleton, which on a cluster is more likely than /tmp to be shared by the nodes.
  const PrivateDirectory traces(request.file.parent_path());
  auto environment = tracing_environment(traces.path());
  environment.merge(preload_for_mpich(request.launch, request.launcher.value_or(CommandLine{})));
  const WatchedLaunch watched = launch_watched(
      request.launch, {.environment = environment, .output_to_stderr = output.json, .reads_input = true});
  const Launched& run = watched.run;
  try {
    if (run.interrupted) throw std::runtime_error("the run was interrupted, so there is no skeleton");
    report(request, save_skeleton(request, traces.path(), watched), run.status, output);
  } catch (const std::exception& error) {
    if (run.status == 0) throw;
    // The program's own failure is what a calling script wants to know.
    fmt::print(stderr, "skelcast: {}\n", printable(error.what()));
  }
  return run.status;
}

void declare(Options& options) {
  auto file = options.argument<std::string>("-o,--output", "The skeleton to write");
  auto launcher = options.option<std::string>(
      "--launcher", "What starts the reference replay (default: the part of LAUNCH before the program)");
  auto command =
      options.argument<CommandLine>("LAUNCH", "After --: any launcher, the program and its arguments");
  options.examples({"skelcast record -o pack.skel -- xz -k big.tar",
                    "skelcast record -o melt.skel -- mpirun -np 2 lmp -in in.melt",
                    "skelcast record -o job.skel --launcher 'mpirun -np 4' -- ./job.sh"});
  options.runs([=](const Output& output) {
    Request request{.file = fs::absolute(*file), .launch = *command};
    if (*launcher) request.launcher = split_words(**launcher);
    return record(request, output);
  });
}

const Command kRecord{Group::offline, "record", "Run a program, with or without MPI, and write its skeleton",
                      declare};

}  // namespace
}  // namespace recording
}  // namespace skelcast::cli
