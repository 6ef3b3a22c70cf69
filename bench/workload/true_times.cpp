#include "bench/workload/true_times.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skelcast::workload {
namespace {

/// When each of a class's two nodes is free, the earlier first.
using FreeAt = std::array<double, 2>;

std::string all_but(int kept) {
  std::vector<std::string> others;
  for (int each = 0; each < kClasses; ++each) {
    if (each != kept) others.push_back(fmt::format("n{},n{}", 2 * each + 1, 2 * each + 2));
  }
  return fmt::format("{}", fmt::join(others, ","));
}

FreeAt after_running(FreeAt free, const Program& program, double arrival, double seconds, double& end) {
  for (int task = 0; task < std::max(program.array_tasks, 1); ++task) {
    end = std::max(arrival, free.at(program.nodes - 1)) + seconds;
    std::fill_n(free.begin(), program.nodes, end);
    std::ranges::sort(free);
  }
  return free;
}

}  // namespace

TrueTimes::TrueTimes(const test::Cluster& cluster) {
  for (const Program& program : kPrograms) {
    Program single = program;
    single.array_tasks = 0;
    std::vector<core::JobId> ids;
    ids.reserve(kClasses);
    for (int each = 0; each < kClasses; ++each)
      ids.push_back(submit(cluster, {&single, program.largest / 2, all_but(each)}));
    const std::vector<Ran> ran = await_jobs(cluster, ids, ids.size());
    for (int each = 0; each < kClasses; ++each)
      seconds_[&program].at(each) = static_cast<double>(ran.at(each).ended - ran.at(each).started);
  }
}

void TrueTimes::place(std::vector<Job>& jobs, core::Seconds between_arrivals) const {
  std::array<FreeAt, kClasses> free{};
  double arrival = 0;
  for (Job& job : jobs) {
    std::array<double, kClasses> ends{};
    std::array<FreeAt, kClasses> after{};
    for (int each = 0; each < kClasses; ++each) {
      const double seconds = seconds_.at(job.program).at(each) * 2 * job.size / job.program->largest;
      after.at(each) = after_running(free.at(each), *job.program, arrival, seconds, ends.at(each));
    }
    const auto best = static_cast<int>(std::ranges::min_element(ends) - ends.begin());
    free.at(best) = after.at(best);
    job.excluded = all_but(best);
    arrival += between_arrivals.count();
  }
}

void TrueTimes::print() const {
  fmt::print("| Seconds at half its largest size | n1, n2 | n3, n4 | n5, n6 |\n| --- | --: | --: | --: |\n");
  for (const auto& [program, seconds] : seconds_)
    fmt::print("| {} | {} |\n", program->name, fmt::join(seconds, " | "));
}

}  // namespace skelcast::workload
