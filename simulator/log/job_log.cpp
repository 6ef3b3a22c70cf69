// Opens a job log, tells its format, and turns its jobs into history.
#include "simulator/log/job_log.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "core/files.hpp"
#include "core/job/own_names.hpp"
#include "simulator/log/fields.hpp"
#include "simulator/log/formats.hpp"

namespace skelcast::simulator {
namespace {

/// Counts the line ends of Unix, DOS or the old Mac OS, whichever the text has, and refuses too many.
class LineCount {
 public:
  void add(std::string_view text) {
    feeds_ += std::ranges::count(text, '\n');
    returns_ += std::ranges::count(text, '\r');
    if (std::max(feeds_, returns_) <= kMaxLogLines) return;
    throw std::runtime_error(
        fmt::format("it has more than {} lines; dump a shorter period, and leave job steps out with sacct -X",
                    kMaxLogLines));
  }

 private:
  std::size_t feeds_ = 0;
  std::size_t returns_ = 0;
};

/// zlib passes a plain file through unchanged.
std::string read_decompressed(const std::filesystem::path& path) {
  constexpr unsigned kChunkBytes = 1U << 20U;
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) core::throw_errno("cannot open the log");
  std::string text;
  std::string chunk(kChunkBytes, '\0');
  LineCount lines;
  for (int count = 0; (count = gzread(file.get(), chunk.data(), kChunkBytes)) > 0;) {
    if (text.size() + count > kMaxLogBytes) {
      throw std::runtime_error("it holds more than 1 GiB of text; dump a shorter period or fewer columns");
    }
    lines.add(std::string_view{chunk}.substr(0, count));
    text.append(chunk, 0, count);
    // Binary data is refused by the parser, and need not be unpacked to its end first.
    if (text.find('\0', text.size() - count) != std::string::npos) return text;
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) core::throw_errno("cannot read the log");
  if (status != Z_OK) throw std::runtime_error("its gzip data is cut short or damaged; copy the file again");
  return text;
}

JobLog parse_any_format(std::string_view text, std::string_view cluster) {
  const std::vector<std::string_view> lines = log::split_lines(text);
  if (log::looks_like_jobcomp(lines)) return log::read_jobcomp(lines, cluster);
  const auto first =
      std::ranges::find_if(lines, [](std::string_view line) { return !log::trim(line).empty(); });
  if (first != lines.end() && log::trim(*first).starts_with('{')) return log::read_sacct_json(text, cluster);
  if (std::optional<log::Table> table = log::Table::find(lines)) {
    return log::read_accounting({table->columns(), [&] { return table->next_row(); }, &*table}, cluster);
  }
  if (log::looks_like_swf(lines)) {
    if (!cluster.empty()) throw std::runtime_error("SWF names no clusters; leave out --cluster");
    return log::read_swf(lines);
  }
  throw std::runtime_error(
      fmt::format("it is not SWF, JSON, jobcomp or a table with a header row and separators or a rule; "
                  "make one with: {}",
                  kSacctCommand));
}

}  // namespace

JobLog read_job_log(const std::filesystem::path& path, std::string_view cluster) {
  try {
    return parse_job_log(read_decompressed(path), cluster);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", path.string(), error.what()));
  }
}

JobLog parse_job_log(std::string_view text, std::string_view cluster) {
  constexpr std::string_view kDosEndOfFile = "\x1A";
  if (text.find('\0') != std::string_view::npos) {
    throw std::runtime_error("it is binary or UTF-16; save it as UTF-8 text, plain or gzipped");
  }
  if (text.empty()) throw std::runtime_error(fmt::format("it is empty; make one with: {}", kSacctCommand));
  if (text.ends_with(kDosEndOfFile)) text.remove_suffix(kDosEndOfFile.size());

  JobLog log = parse_any_format(text, cluster);
  if (log.jobs.empty()) {
    throw std::runtime_error(
        fmt::format("it has no job that ran and ended ({} that did not); dump a longer period with sacct -S",
                    log.skipped));
  }
  return log;
}

core::JobFeatures features_of(const LoggedJob& job, core::UserId user) {
  return {.user = user,
          .name = job.name,
          .partition = job.partition,
          .processors = job.processors,
          .nodes = job.nodes,
          .time_limit = job.time_limit,
          .submitted = job.submitted,
          .gres = job.gpus > 0 ? core::digest_of("gpu").with(job.gpus) : core::Digest{},
          .directory = job.directory,
          .account = job.account};
}

std::vector<core::Outcome> outcomes_of(const JobLog& log, const UserLookup& find_user) {
  std::vector<std::optional<core::UserId>> accounts;
  accounts.reserve(log.users.size());
  for (const std::string& user : log.users) accounts.push_back(user.empty() ? std::nullopt : find_user(user));

  std::vector<core::Outcome> outcomes;
  for (const LoggedJob& job : log.jobs) {
    const std::optional<core::UserId> account = accounts.at(job.user);
    if (!account || job.name == core::digest_of(core::kProbeJobName) ||
        job.name == core::digest_of(core::kSurveyJobName))
      continue;
    outcomes.push_back({.features = features_of(job, *account),
                        .ended = job.started + job.elapsed,
                        .elapsed = job.elapsed,
                        .ending = job.ending});
  }
  std::ranges::stable_sort(outcomes, {}, &core::Outcome::ended);
  return outcomes;
}

}  // namespace skelcast::simulator
