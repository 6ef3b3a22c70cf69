// One survey job: what it measures, how it is submitted, and how its report comes back.
//
// The job runs as the daemon's own user, and reports into a directory of the spool that the daemon made and
// that no other user can enter. So nobody can forge what a class is believed to be.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "clustering/measurements.hpp"
#include "core/survey_report.hpp"
#include "slurm/client.hpp"

namespace skelcast::daemon::survey {

struct Errand {
  std::string partition;
  std::vector<std::string> nodes;
  std::vector<clustering::NodePair> pairs{};  ///< Empty when the one node itself is to be measured.

  [[nodiscard]] bool measures_links() const { return !pairs.empty(); }
};

class Job {
 public:
  /// Submits it. Throws SlurmError, or std::system_error when the spool cannot be written.
  Job(slurm::SlurmClient& slurm, Errand errand, const core::Settings& settings, core::Instant now);

  [[nodiscard]] core::JobId id() const { return id_; }
  [[nodiscard]] const Errand& errand() const { return errand_; }
  [[nodiscard]] core::Instant submitted() const { return submitted_; }

  [[nodiscard]] bool has_reported() const;

  /// Throws when there is none, with the job's last words, or when it is not what was asked for.
  [[nodiscard]] core::SurveyReport read_report() const;

 private:
  class Directory {
   public:
    explicit Directory(const std::filesystem::path& spool);
    Directory(const Directory&) = delete;
    Directory& operator=(const Directory&) = delete;
    ~Directory();

    [[nodiscard]] std::filesystem::path report() const { return path_ / "report"; }
    [[nodiscard]] std::filesystem::path output() const { return path_ / "output"; }

   private:
    std::filesystem::path path_;
  };

  [[nodiscard]] std::string last_words() const;

  Errand errand_;
  Directory directory_;
  core::JobId id_{};
  core::Instant submitted_;
};

/// Cancels the survey jobs, and removes the directories, that an earlier daemon left behind.
void clear_abandoned_jobs(slurm::SlurmClient& slurm, const core::ClusterState& cluster,
                          const core::Settings& settings);

}  // namespace skelcast::daemon::survey
