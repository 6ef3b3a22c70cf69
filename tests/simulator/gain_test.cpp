// The replay of a site's own runs, with and without Skelcast.
#include "simulator/gain.hpp"

#include <catch2/catch.hpp>

namespace skelcast::simulator::gain_tests {

using namespace std::chrono_literals;

/// Hourly jobs that took 900 s across two classes, and would take a third of that on the second alone.
std::vector<RanJob> spanning_jobs(bool are_predicted) {
  const core::RuntimeDistribution slow{900s, 0.05, 0.05};
  const core::RuntimeDistribution fast{300s, 0.05, 0.05};
  std::vector<RanJob> jobs(
      10, {.job = {.elapsed = 900s, .time_limit = 1h, .processors = 2, .inputs_checked = true},
           .by_class = {std::nullopt, std::nullopt}});
  core::Instant time{1000h};
  for (RanJob& ran : jobs) {
    ran.job.submitted = ran.job.started = time += 1h;
    if (!are_predicted) continue;
    ran.predicted = slow;
    ran.by_class = {slow, fast};
  }
  return jobs;
}

TEST_CASE("a job that spanned classes is replayed as one on its slowest, so that placement counts") {
  const Site site{.processors = 4, .class_processors = {2, 2}};
  const Gain gain = replay_gain(spanning_jobs(true), site).value();
  CHECK(gain.has_classes);
  CHECK(gain.left_out == 0);
  CHECK(gain.happened.mean_turnaround == 900s);
  CHECK(gain.with.mean_turnaround.count() == Approx(300).margin(10));
  CHECK(gain.without.mean_turnaround > gain.with.mean_turnaround);

  CHECK_FALSE(replay_gain(spanning_jobs(false), site).value().has_classes);
}

}  // namespace skelcast::simulator::gain_tests
