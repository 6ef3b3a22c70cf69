// Reads a site's past jobs: SWF, any output of sacct, jobcomp/filetxt, or CSV; plain or gzipped.
// Broken input throws std::runtime_error, naming the line, the value and the remedy.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/outcome.hpp"

namespace skelcast::simulator {

/// After decompression.
inline constexpr std::size_t kMaxLogBytes = std::size_t{1} << 30U;
/// Years of a large site. Each line takes some hundred bytes of memory, however short it is.
inline constexpr std::size_t kMaxLogLines = 10'000'000;

/// Dumps every column that is used.
inline constexpr std::string_view kSacctCommand =
    "sacct -aXP -S now-90days -o "
    "JobID,User,Account,Partition,WorkDir,Submit,Eligible,Start,Elapsed,Timelimit,NCPUS,NNodes,AllocTRES,"
    "State,"
    "JobName";

struct LoggedJob {
  core::Instant submitted;
  /// The submit time, where the log gives no start.
  core::Instant started;
  /// From its submission until a hold, a dependency or its begin time let it compete.
  std::chrono::seconds held{0};
  std::chrono::seconds elapsed{0};
  /// Zero for no limit, or one that the log does not state.
  std::chrono::seconds time_limit{0};
  std::uint32_t processors = 0;
  /// SWF gives this beside the request. Zero when unknown, as is `nodes`.
  std::uint32_t allocated_processors = 0;
  std::uint32_t nodes = 0;
  std::uint32_t gpus = 0;
  /// Index into JobLog::users.
  std::uint32_t user = 0;
  /// core::digest_of the text, as for a live job.
  core::Digest name;
  core::Digest partition;
  core::Digest account;
  core::Digest directory;
  core::Ending ending = core::Ending::completed;
  /// No log tells these. They are for the simulator to set.
  bool opted_out = false;
  bool inputs_checked = true;

  bool operator==(const LoggedJob&) const = default;
};

struct JobLog {
  enum class Format : std::uint8_t { swf, table };

  Format format = Format::table;
  /// The jobs that ran and ended, in the order of the file. Never empty.
  std::vector<LoggedJob> jobs;
  /// As the log spells them: a name or a number, or empty where it gives none.
  std::vector<std::string> users;
  /// The names behind the jobs' digests. SWF's groups stand for accounts.
  std::map<core::Digest, std::string> accounts;
  /// The size of the machine, where the log states it.
  std::optional<std::uint32_t> processors;
  /// Jobs that never started or have not ended.
  std::size_t skipped = 0;
  /// The other rows that gave no job, by reason: job_steps, duplicates, totals and so on.
  std::map<std::string, std::size_t> passed_over;
  /// Each names something that may be misread, and the remedy. They may quote the log.
  std::vector<std::string> warnings;
  /// It tells when its jobs started.
  bool has_starts = false;

  bool operator==(const JobLog&) const = default;
};

/// Takes only the jobs of `cluster`, unless that is empty. Times without a zone are in the process's zone.
[[nodiscard]] JobLog read_job_log(const std::filesystem::path& path, std::string_view cluster = {});

/// For text that is already decompressed.
[[nodiscard]] JobLog parse_job_log(std::string_view text, std::string_view cluster = {});

/// What was known of the job when it was submitted.
[[nodiscard]] core::JobFeatures features_of(const LoggedJob& job, core::UserId user);

/// Finds the account for a name or number in the log. The jobs of a user without one are left out.
using UserLookup = std::function<std::optional<core::UserId>(const std::string&)>;

/// The jobs as history for the estimator, in the order they ended. Skelcast's own are left out.
[[nodiscard]] std::vector<core::Outcome> outcomes_of(const JobLog& log, const UserLookup& find_user);

}  // namespace skelcast::simulator
