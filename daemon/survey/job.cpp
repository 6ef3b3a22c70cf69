// Words the Slurm request for a survey job, and checks what the job leaves in the spool.
#include "daemon/survey/job.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/files.hpp"
#include "core/installation.hpp"

namespace skelcast::daemon::survey {
namespace {

constexpr std::string_view kDirectoryPrefix = "survey-";
constexpr std::size_t kMaxOutputBytes = std::size_t{1} << 20U;
constexpr std::size_t kQuotedOutputBytes = 300;

std::vector<std::string> command_for(const Errand& errand, const core::Settings& settings,
                                     const std::string& report) {
  const std::string program = core::installed_program("skelcast-survey");
  if (!errand.measures_links()) return {program, "node", report};

  const bool within_a_node =
      std::ranges::any_of(errand.pairs, [](const auto& pair) { return pair.first == pair.second; });
  const std::size_t tasks = errand.nodes.size() * (within_a_node ? 2 : 1);
  std::vector<std::string> command{"srun",
                                   "--mpi=" + settings.mpi,
                                   fmt::format("--nodes={}", errand.nodes.size()),
                                   fmt::format("--ntasks={}", tasks),
                                   "--distribution=cyclic",
                                   "--overcommit",
                                   "--kill-on-bad-exit",
                                   program,
                                   "links",
                                   report};
  for (const auto& [one, other] : errand.pairs) command.insert(command.end(), {one, other});
  return command;
}

}  // namespace

Job::Directory::Directory(const std::filesystem::path& spool) {
  std::string name = spool / fmt::format("{}XXXXXX", kDirectoryPrefix);
  if (mkdtemp(name.data()) == nullptr) core::throw_errno("cannot make a directory in " + spool.string());
  path_ = name;
}

Job::Directory::~Directory() {
  std::error_code left_for_the_next_daemon;
  std::filesystem::remove_all(path_, left_for_the_next_daemon);
}

Job::Job(slurm::SlurmClient& slurm, Errand errand, const core::Settings& settings, core::Instant now)
    : errand_(std::move(errand)), directory_(settings.spool_dir), submitted_(now) {
  id_ = slurm.submit({
      .role = core::JobRole::survey,
      .user = core::UserId{geteuid()},
      .group = getegid(),
      .name = "skelcast-survey",
      .script = "#!/bin/sh\nexec \"$@\"\n",
      .arguments = command_for(errand_, settings, directory_.report()),
      .output = directory_.output(),
      .partitions = errand_.partition,
      .nodes = errand_.nodes,
      .tasks = static_cast<std::uint32_t>(errand_.nodes.size()),
  });
}

bool Job::has_reported() const {
  std::error_code unreadable;
  return std::filesystem::exists(directory_.report(), unreadable);
}

core::SurveyReport Job::read_report() const {
  if (!has_reported()) throw std::runtime_error("it left no report; " + last_words());
  core::SurveyReport report = core::decode_survey_report(
      core::read_owned_file(directory_.report(), geteuid(), core::kMaxSurveyReportBytes));
  const auto is_answered = [](const clustering::NodePair& pair, const core::SurveyedLink& link) {
    return pair.first == link.from && pair.second == link.to;
  };
  if (!std::ranges::equal(errand_.pairs, report.links, is_answered)) {
    throw std::runtime_error("its report is about other links than were asked for");
  }
  return report;
}

std::string Job::last_words() const {
  try {
    std::string output = core::read_owned_file(directory_.output(), geteuid(), kMaxOutputBytes);
    if (output.empty()) return "it printed nothing";
    std::ranges::replace(output, '\n', ' ');
    return "it printed: " + output.substr(0, kQuotedOutputBytes);
  } catch (const std::runtime_error& error) {
    return fmt::format("{}; do the nodes share the spool?", error.what());
  }
}

void clear_abandoned_jobs(slurm::SlurmClient& slurm, const core::ClusterState& cluster,
                          const core::Settings& settings) {
  for (const core::SlurmJob& job : cluster.jobs) {
    if (job.state != core::JobState::ended && job.mark && job.mark->role == core::JobRole::survey)
      slurm.cancel(job.id);
  }
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(settings.spool_dir, ignored)) {
    struct stat status {};
    if (entry.path().filename().string().starts_with(kDirectoryPrefix) &&
        lstat(entry.path().c_str(), &status) == 0 && status.st_uid == geteuid()) {
      std::filesystem::remove_all(entry.path(), ignored);
    }
  }
}

}  // namespace skelcast::daemon::survey
