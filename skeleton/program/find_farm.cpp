#include "skeleton/program/find_farm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace skelcast::skeleton::program {
namespace {

constexpr double kNearlyAll = 0.9;
constexpr double kLeastTasksAWorker = 4;
constexpr double kLeastTaskOverService = 3;

/// Adds up a rank's work from the end of one task to the end of the next.
class WorkSample {
 public:
  void add(const matching::Gap& gap) {
    const core::Seconds on_cpu = gap.wall * static_cast<double>(std::min(gap.cpu_share, 1.0F));
    open_cpu_ += on_cpu;
    open_ += on_cpu + gap.wall * static_cast<double>(gap.off_cpu_share);
  }
  void add_sleep(core::Seconds time) { open_ += time; }
  void discard() { open_ = open_cpu_ = {}; }

  void end_task() {
    ++count_;
    sum_ += open_;
    cpu_ += open_cpu_;
    squares_ += open_.count() * open_.count();
    discard();
  }

  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] Farm::Work work() const {
    if (sum_.count() <= 0) return {};
    const core::Seconds mean = sum_ / count_;
    return {mean, std::sqrt(std::max(squares_ / count_ / std::pow(mean.count(), 2) - 1, 0.0)), cpu_ / sum_};
  }

 private:
  core::Seconds open_{0};
  core::Seconds open_cpu_{0};
  core::Seconds sum_{0};
  core::Seconds cpu_{0};
  double squares_ = 0;
  double count_ = 0;
};

/// Returns the share of its sends that answer the latest message that it received.
double measure_master(const matching::Process& master, Farm& farm) {
  WorkSample service;
  double sends = 0;
  double answers = 0;
  Rank last_heard = trace::kNoRank;
  bool owes_answer = false;
  std::optional<matching::Span> serving;
  for (const matching::Call& call : master.calls) {
    service.add(call.gap);
    if (trace::is_file_operation(call.operation)) service.add_sleep(call.end - call.start);
    if (call.operation == trace::Operation::receive) {
      last_heard = call.peer;
      owes_answer = true;
    }
    if (call.operation != trace::Operation::send) continue;
    ++sends;
    answers += call.peer == last_heard ? 1 : 0;
    if (!std::exchange(owes_answer, false)) continue;
    serving ? service.end_task() : service.discard();
    serving = {serving ? serving->begin : call.start, call.end};
  }
  farm.service = service.work();
  // A sampled trace need not hold the first answer, or the last.
  if (serving && master.kept.size() == 1)
    farm.alone = std::max(master.lifetime.length() - serving->length(), matching::Duration{});
  return answers / std::max(sends, 1.0);
}

/// Returns the number of tasks that the trace holds.
double measure_workers(const matching::Run& run, Farm& farm) {
  WorkSample tasks;
  for (Rank rank = 0; rank < run.size(); ++rank) {
    if (rank == farm.master) continue;
    bool has_task = false;
    for (const matching::Call& call : run.rank(rank).calls) {
      tasks.add(call.gap);
      if (trace::is_file_operation(call.operation)) farm.file_time += call.end - call.start;
      if (call.peer != farm.master) continue;
      has_task = has_task || call.operation == trace::Operation::receive;
      if (call.operation == trace::Operation::send)
        std::exchange(has_task, false) ? tasks.end_task() : tasks.discard();
    }
    tasks.discard();
  }
  farm.task = tasks.work();
  farm.file_time /= std::max(tasks.count(), 1.0);
  return tasks.count();
}

}  // namespace

std::optional<Farm> find_farm(const matching::Run& run) {
  if (run.size() < 3) return std::nullopt;
  std::vector<double> ends(run.ranks.size());
  for (Rank rank = 0; rank < run.size(); ++rank) {
    for (const matching::Call& call : run.rank(rank).calls) {
      if (call.operation != trace::Operation::send || call.peer == trace::kNoRank) continue;
      ++ends[rank];
      ++ends[call.peer];
    }
  }
  const double messages = std::reduce(ends.begin(), ends.end()) / 2;
  Farm farm{.master = static_cast<Rank>(std::ranges::max_element(ends) - ends.begin())};
  if (ends[farm.master] < kNearlyAll * messages || measure_master(run.rank(farm.master), farm) < kNearlyAll)
    return std::nullopt;
  const double tasks = measure_workers(run, farm);
  if (tasks < kLeastTasksAWorker * (run.size() - 1) ||
      farm.task.mean <= kLeastTaskOverService * farm.service.mean)
    return std::nullopt;
  farm.tasks = tasks * std::max(static_cast<double>(run.totals.messages) / messages, 1.0);
  farm.bytes = static_cast<double>(run.totals.message_bytes) / farm.tasks;
  return farm;
}

}  // namespace skelcast::skeleton::program
