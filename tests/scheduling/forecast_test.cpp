// When waiting jobs start, by playing backfill forward.
#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <list>

#include "scheduling/queue_forecast.hpp"
#include "tests/scheduling/two_classes.hpp"

namespace skelcast::scheduling::forecast_tests {

using namespace std::chrono_literals;
using core::Seconds;

/// Jobs in the partition of 12 CPUs, whose runtimes are known exactly.
class SmallQueue : public TwoClasses {
 public:
  void run(std::uint32_t processors, Seconds runtime, Seconds limit) {
    jobs.running.push_back({core::JobId{++last_id_}, &map().set_of("s[1-3]"), processors, 0s, limit,
                            core::RuntimeDistribution{runtime}});
  }

  WaitingJob& wait(std::uint32_t processors, Seconds runtime, Seconds limit) {
    const core::JobRequest& request = requests_.emplace_back(
        core::JobRequest{.partitions = "small", .processors = processors, .time_limit = limit});
    return jobs.waiting.emplace_back(
        WaitingJob{.id = core::JobId{++last_id_},
                   .request = &request,
                   .may = &may_,
                   .fit = &map().fit(request),
                   .predictions = {&predictions_.emplace_back(core::Prediction{.runtime = {runtime}}), 1}});
  }

  /// -1 for none.
  std::vector<double> starts(bool is_steered = false) {
    std::vector<double> seconds;
    for (const JobForecast& job : forecast_queue(map(), jobs, {is_steered}))
      seconds.push_back(job.start ? job.start->expected.count() : -1);
    return seconds;
  }

  const NodeMap& map() { return map_ ? *map_ : map_.emplace(state, classes); }

  Jobs jobs;

 private:
  std::optional<NodeMap> map_;
  std::uint32_t last_id_ = 0;
  core::Eligibility may_;
  std::list<core::JobRequest> requests_;
  std::list<core::Prediction> predictions_;
};

TEST_CASE_METHOD(SmallQueue, "jobs start when those before them end, and not when their limits do") {
  run(12, 30s, 1h);
  wait(12, 20s, 1h);
  wait(12, 20s, 1h);
  CHECK(starts() == std::vector<double>{30, 50});
}

TEST_CASE_METHOD(SmallQueue,
                 "a job passes a blocked one by its limit, or by its prediction if it is promoted") {
  run(6, 100s, 10min);
  wait(12, 50s, 1h);
  wait(3, 20s, 1h);
  wait(3, 20s, 5min);
  CHECK(starts() == std::vector<double>{100, 150, 0});
  CHECK(starts(true) == std::vector<double>{100, 0, 0});
}

TEST_CASE_METHOD(SmallQueue, "a job whose limit runs into a reservation waits for its end") {
  state.reservations = {{"maintenance", {"s1", "s2", "s3"}, state.now + 30min, state.now + 2h}};
  wait(3, 20s, 1h);
  wait(3, 20s, 10min);
  CHECK(starts() == std::vector<double>{7200, 0});
}

TEST_CASE_METHOD(SmallQueue, "a job that is held or too wide has no start, and holds nobody up") {
  wait(12, 20s, 1h).ready = false;
  wait(13, 20s, 1h);
  wait(12, 20s, 1h);
  CHECK(starts() == std::vector<double>{-1, -1, 0});
}

TEST_CASE_METHOD(SmallQueue, "an array ends with its last task") {
  wait(6, 10s, 1h).copies = 5;
  wait(12, 10s, 1h);
  CHECK(starts() == std::vector<double>{0, 30});
  CHECK(forecast_queue(map(), jobs, {}).front().end.value().expected == 30s);
}

TEST_CASE_METHOD(SmallQueue, "the doubt about a running job is the doubt about the next one's start") {
  run(12, 100s, 1h);
  jobs.running.front().runtime = core::RuntimeDistribution{100s, 0.5, 0.5};
  wait(12, 10s, 1h);
  const TimeRange start = forecast_queue(map(), jobs, {}).front().start.value();
  CHECK(start.expected.count() == Approx(100));
  CHECK(start.early < 65s);
  CHECK(start.late > 160s);
}

TEST_CASE("in any queue every job gets a start, and never more CPUs are in use than there are") {
  CHECK(rc::check([] {
    SmallQueue queue;
    for (int count = *rc::gen::inRange(1, 20); count > 0; --count) {
      const Seconds runtime{*rc::gen::inRange(1, 100)};
      queue.wait(*rc::gen::inRange(1U, 13U), runtime, runtime * *rc::gen::inRange(1, 9));
    }
    const std::vector<double> starts = queue.starts(*rc::gen::arbitrary<bool>());
    for (const double moment : starts) {
      RC_ASSERT(moment >= 0);
      std::uint32_t in_use = 0;
      for (std::size_t index = 0; index < starts.size(); ++index) {
        const WaitingJob& job = queue.jobs.waiting[index];
        if (starts[index] <= moment && moment < starts[index] + job.predictions[0].runtime.median.count())
          in_use += job.request->processors;
      }
      RC_ASSERT(in_use <= 12U);
    }
  }));
}

}  // namespace skelcast::scheduling::forecast_tests
