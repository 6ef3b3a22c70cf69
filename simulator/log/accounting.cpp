// Turns the rows of an accounting table, from sacct or a CSV export, into jobs.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <unordered_set>

#include "core/hostlist.hpp"
#include "simulator/log/fields.hpp"
#include "simulator/log/formats.hpp"

namespace skelcast::simulator::log {
namespace {

/// Reads a row by meaning, from the most preferred column that has a value.
class RowReader {
 public:
  explicit RowReader(std::span<const Column> columns) : columns_(columns) {
    for (std::size_t meaning = 0; meaning < positions_.size(); ++meaning) {
      positions_.at(meaning) = positions_of(static_cast<Meaning>(meaning), columns);
    }
  }

  [[nodiscard]] bool has(Meaning meaning) const { return !positions(meaning).empty(); }

  [[nodiscard]] std::string text(const Row& row, Meaning meaning) const {
    for (const std::size_t position : positions(meaning)) {
      if (!row[position].empty()) return row[position];
    }
    return {};
  }

  [[nodiscard]] std::optional<core::Instant> time(const Row& row, Meaning meaning) const {
    for (const std::size_t position : positions(meaning)) {
      if (const auto value = parse_time(row[position])) return value;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::chrono::seconds> duration(const Row& row, Meaning meaning) const {
    for (const std::size_t position : positions(meaning)) {
      if (const auto value = parse_duration(row[position], columns_[position].bare_unit)) return value;
    }
    return std::nullopt;
  }

  /// Zero when no column has a positive count.
  [[nodiscard]] std::uint32_t count(const Row& row, Meaning meaning) const {
    for (const std::size_t position : positions(meaning)) {
      const std::int64_t value = parse_count(row[position]).value_or(0);
      if (value > 0) return static_cast<std::uint32_t>(value);
    }
    return 0;
  }

 private:
  [[nodiscard]] const std::vector<std::size_t>& positions(Meaning meaning) const {
    return positions_.at(static_cast<std::size_t>(meaning));
  }

  std::span<const Column> columns_;
  std::array<std::vector<std::size_t>, static_cast<std::size_t>(Meaning::free_text)> positions_;
};

void require_columns(const RowReader& reader) {
  const auto require = [](bool present, std::string_view columns) {
    if (present) return;
    throw std::runtime_error(
        fmt::format("its header lacks {}; make the log with: {}", columns, kSacctCommand));
  };
  require(reader.has(Meaning::user), "User or UID");
  require(reader.has(Meaning::submit), "Submit");
  require(reader.has(Meaning::elapsed) || (reader.has(Meaning::start) && reader.has(Meaning::end)),
          "Elapsed, or Start and End");
  require(reader.has(Meaning::cpus) || reader.has(Meaning::nodes), "NCPUS or NNodes");
}

/// `12.batch` and `12_3.0` are steps. With no job id to tell by, a step is a row without a user.
bool is_step(const RowReader& reader, const Row& row) {
  const bool has_user = !reader.text(row, Meaning::user).empty();
  if (!reader.has(Meaning::job_id)) return !has_user;
  const std::string id = reader.text(row, Meaning::job_id);
  // A data frame writes the job id 12 as 12.0, but then the row has a user and a limit, unlike step 0.
  if (id.ends_with(".0") && has_user && !reader.text(row, Meaning::limit).empty()) return false;
  return id.find('.') != std::string::npos;
}

/// Returns nothing for a job that has not ended. Takes Slurm's long and short names of states.
std::optional<core::Ending> ending_of(std::string_view state_text) {
  constexpr std::array<std::string_view, 10> kUnfinished{"pending", "pd", "running",    "r",  "suspended",
                                                         "s",       "cg", "completing", "cf", "configuring"};
  constexpr std::array<std::string_view, 10> kInterrupted{
      "ca", "nodefail", "nf", "preempted", "pr", "requeued", "rq", "resizing", "deadline", "dl"};
  const std::string state = fold_word(state_text);
  if (std::ranges::find(kUnfinished, state) != kUnfinished.end()) return std::nullopt;
  if (state.empty() || state == "completed" || state == "cd") return core::Ending::completed;
  if (state == "timeout" || state == "to") return core::Ending::timed_out;
  if (state.starts_with("cancel") || std::ranges::find(kInterrupted, state) != kInterrupted.end()) {
    return core::Ending::cancelled;
  }
  return core::Ending::failed;
}

/// A list of TRES counts each GPU under `gres/gpu`, under its type, or under both.
std::uint32_t gpus_in(const std::string& tres) {
  std::int64_t typed = 0;
  for (const std::string& item : core::comma_separated(tres)) {
    const std::string_view text = std::string_view{item}.substr(item.rfind('=') + 1);
    if (item.starts_with("gres/gpu=")) return static_cast<std::uint32_t>(parse_count(text).value_or(0));
    if (item.starts_with("gres/gpu:")) typed += parse_count(text).value_or(0);
  }
  return static_cast<std::uint32_t>(std::min(typed, kMaxCount));
}

std::optional<LoggedJob> finished_job(const RowReader& reader, const Row& row) {
  const auto ending = ending_of(reader.text(row, Meaning::state));
  const auto submitted = reader.time(row, Meaning::submit);
  const auto started = reader.time(row, Meaning::start);
  const auto ended = reader.time(row, Meaning::end);
  if (!ending || !submitted) return std::nullopt;
  if ((reader.has(Meaning::start) && !started) || (reader.has(Meaning::end) && !ended)) return std::nullopt;

  // Elapsed is right across a change of the clocks, and leaves out time spent suspended.
  auto elapsed = reader.duration(row, Meaning::elapsed);
  if (!elapsed && started && ended && *ended >= *started) elapsed = std::min(*ended - *started, kMaxDuration);
  if (!elapsed || (elapsed->count() == 0 && *ending == core::Ending::cancelled)) return std::nullopt;

  LoggedJob job{.submitted = *submitted, .elapsed = *elapsed, .ending = *ending};
  job.started = std::max(*submitted, started.value_or(ended ? *ended - *elapsed : *submitted));
  job.held = std::clamp(reader.time(row, Meaning::eligible).value_or(job.submitted), job.submitted,
                        started ? job.started : job.submitted + kMaxDuration) -
             job.submitted;
  job.time_limit = reader.duration(row, Meaning::limit).value_or(std::chrono::seconds{0});
  job.nodes = reader.count(row, Meaning::nodes);
  job.processors = reader.has(Meaning::cpus) ? reader.count(row, Meaning::cpus) : job.nodes;
  if (job.processors == 0) return std::nullopt;
  job.gpus = std::max(reader.count(row, Meaning::gpus), gpus_in(reader.text(row, Meaning::tres)));

  const auto digest = [&](Meaning meaning) {
    const std::string text = reader.text(row, meaning);
    return text.empty() ? core::Digest{} : core::digest_of(text);
  };
  job.name = digest(Meaning::name);
  job.partition = digest(Meaning::partition);
  job.account = digest(Meaning::account);
  job.directory = digest(Meaning::directory);
  return job;
}

/// Slurm reuses job ids, and a requeued job keeps its own, so an id alone does not tell one run.
core::Digest identity_of(const std::string& job_id, const LoggedJob& job) {
  return core::digest_of(fmt::format("{} {} {} {}", job.user, job.submitted.time_since_epoch().count(),
                                     job.started.time_since_epoch().count(), job_id));
}

}  // namespace

JobLog read_accounting(Table& table) {
  const RowReader reader(table.columns());
  require_columns(reader);
  JobLog log{.has_starts = reader.has(Meaning::start) || reader.has(Meaning::end)};
  UserNumbers users;
  std::unordered_set<core::Digest> seen;
  while (const std::optional<Row> row = table.next_row()) {
    if (is_step(reader, *row)) continue;
    if (std::optional<LoggedJob> job = finished_job(reader, *row)) {
      job->user = users.number_of(reader.text(*row, Meaning::user), log);
      if (job->account.known()) log.accounts.try_emplace(job->account, reader.text(*row, Meaning::account));
      // Joined dumps both hold a job that ran across the end of the first.
      const std::string id = reader.text(*row, Meaning::job_id);
      if (id.empty() || seen.insert(identity_of(id, *job)).second) log.jobs.push_back(*job);
    } else {
      ++log.skipped;
    }
  }
  return log;
}

}  // namespace skelcast::simulator::log
