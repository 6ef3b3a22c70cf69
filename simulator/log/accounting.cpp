// Turns the rows of an accounting table, from sacct or a CSV export, into jobs.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "core/hostlist.hpp"
#include "simulator/log/fields.hpp"
#include "simulator/log/formats.hpp"
#include "simulator/log/repeats.hpp"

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

  /// Empty where sacct cut the text to its column's width.
  [[nodiscard]] std::string whole_text(const Row& row, Meaning meaning) const {
    std::string value = text(row, meaning);
    if (value.ends_with('+')) value.clear();
    return value;
  }

  [[nodiscard]] bool has_only_requested_cpus() const {
    return has(Meaning::cpus) && fold_word(columns_[positions(Meaning::cpus).front()].title) == "reqcpus";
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
  require(reader.has(Meaning::cpus) || reader.has(Meaning::tres) || reader.has(Meaning::nodes),
          "NCPUS, AllocTRES or NNodes");
}

/// `12.batch` and `12_3.0` are steps. With no job id to tell by, a step is a row without a user.
bool is_step(const RowReader& reader, const Row& row) {
  const bool has_user = !reader.text(row, Meaning::user).empty();
  if (!reader.has(Meaning::job_id)) return !has_user;
  const std::string id = reader.text(row, Meaning::job_id);
  // A data frame writes the job id 12 as 12.0, but then the row has a user and a limit, unlike step 0.
  if (id.ends_with(".0") && has_user && !reader.text(row, Meaning::limit).empty()) return false;
  // A fixed width can cut an id before its dot.
  return id.find('.') != std::string::npos || (id.ends_with('+') && !has_user);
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

/// The sum of the items of a list of TRES that begin with `prefix`.
std::uint32_t tres_count(const std::string& tres, std::string_view prefix) {
  std::int64_t count = 0;
  for (const std::string& item : core::comma_separated(tres)) {
    if (item.starts_with(prefix))
      count += parse_count(std::string_view{item}.substr(item.rfind('=') + 1)).value_or(0);
  }
  return static_cast<std::uint32_t>(std::min(count, kMaxCount));
}

/// A list of TRES counts each GPU under `gres/gpu`, under its type, or under both.
std::uint32_t gpus_in(const std::string& tres) {
  const std::uint32_t untyped = tres_count(tres, "gres/gpu=");
  return untyped > 0 ? untyped : tres_count(tres, "gres/gpu:");
}

/// What was allocated comes before what was asked for. Zero when the row gives neither.
std::uint32_t processors_in(const RowReader& reader, const Row& row) {
  const std::uint32_t in_tres = tres_count(reader.whole_text(row, Meaning::tres), "cpu=");
  const std::uint32_t counted = reader.count(row, Meaning::cpus);
  return counted == 0 || (in_tres > 0 && reader.has_only_requested_cpus()) ? in_tres : counted;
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
  if (job.nodes == 0) job.nodes = tres_count(reader.whole_text(row, Meaning::tres), "node=");
  job.processors = processors_in(reader, row);
  if (job.processors == 0 && !reader.has(Meaning::cpus)) job.processors = job.nodes;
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

/// What a reader of the results must know about the rows behind them.
struct Doubts {
  std::set<std::string> clusters;
  std::set<std::string> cut_columns;
  std::size_t sized_in_nodes = 0;

  void note_cut_values(std::span<const Column> columns, const Row& row) {
    for (std::size_t index = 0; index < row.size(); ++index) {
      const Meaning meaning = columns[index].meaning;
      const bool matters =
          meaning != Meaning::state && meaning != Meaning::job_id && meaning < Meaning::free_text;
      if (matters && row[index].ends_with('+')) cut_columns.insert(columns[index].title);
    }
  }

  [[nodiscard]] std::string cluster_names() const {
    return fmt::format("{:.200}", fmt::format("{}", fmt::join(clusters, ", ")));
  }

  [[nodiscard]] std::vector<std::string> warnings(bool cluster_is_chosen) const {
    std::vector<std::string> found;
    if (clusters.size() > 1 && !cluster_is_chosen) {
      found.push_back(
          fmt::format("the jobs of the clusters {} are taken as one machine's; choose one with --cluster",
                      cluster_names()));
    }
    if (!cut_columns.empty()) {
      found.push_back(
          fmt::format("sacct cut values of {} short, so different ones may look alike; dump the log with -P",
                      fmt::join(cut_columns, ", ")));
    }
    if (sized_in_nodes > 0) {
      found.push_back(
          fmt::format("{} jobs give no processors, so each of their nodes counts as one, in --processors "
                      "too; dump the log with NCPUS",
                      sized_in_nodes));
    }
    return found;
  }
};

}  // namespace

void check_row(std::span<const Column> columns, const Row& row, std::string_view place) {
  for (std::size_t position = 0; position < row.size(); ++position) {
    const Column& column = columns[position];
    if (column.admits(row[position])) continue;
    throw std::runtime_error(fmt::format("{}: {} is {}; expected {}", place, column.title,
                                         excerpt(row[position]), column.expectation()));
  }
}

JobLog read_accounting(const AccountingRows& rows, std::string_view cluster) {
  const RowReader reader(rows.columns);
  require_columns(reader);
  JobLog log{.has_starts = reader.has(Meaning::start) || reader.has(Meaning::end)};
  UserNumbers users;
  Repeats repeats;
  Doubts doubts;
  while (const std::optional<Row> row = rows.next()) {
    if (is_step(reader, *row)) {
      ++log.passed_over["job_steps"];
      continue;
    }
    const std::string its_cluster = reader.text(*row, Meaning::cluster);
    if (!its_cluster.empty()) doubts.clusters.insert(its_cluster);
    if (!cluster.empty() && its_cluster != cluster) {
      ++log.passed_over["other_clusters"];
    } else if (std::optional<LoggedJob> job = finished_job(reader, *row)) {
      if (job->processors == 0) {
        ++log.passed_over["no_processors"];
        continue;
      }
      job->user = users.number_of(reader.text(*row, Meaning::user), log);
      if (job->account.known()) log.accounts.try_emplace(job->account, reader.text(*row, Meaning::account));
      if (processors_in(reader, *row) == 0) ++doubts.sized_in_nodes;
      if (rows.table != nullptr && rows.table->has_fixed_widths()) doubts.note_cut_values(rows.columns, *row);
      repeats.note(*job, its_cluster, reader.text(*row, Meaning::job_id),
                   rows.table != nullptr ? rows.table->joins() : 0);
      log.jobs.push_back(*job);
    } else {
      ++log.skipped;
    }
  }
  if (!cluster.empty() && !doubts.clusters.contains(std::string(cluster))) {
    throw std::runtime_error(fmt::format("it has no job of the cluster {}; {}", excerpt(cluster),
                                         doubts.clusters.empty()
                                             ? "dump the log with Cluster, or leave out --cluster"
                                             : "choose from " + doubts.cluster_names()));
  }
  if (const std::size_t count = repeats.remove_from(log.jobs); count > 0)
    log.passed_over["duplicates"] = count;
  if (rows.table != nullptr && rows.table->totals() > 0) log.passed_over["totals"] = rows.table->totals();
  log.warnings = doubts.warnings(!cluster.empty());
  return log;
}

}  // namespace skelcast::simulator::log
