// The scale of the bonus, and the bound on waiting.
#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <list>

#include "scheduling/plan.hpp"

namespace skelcast::scheduling::ranking_tests {

using namespace std::chrono_literals;
using core::Seconds;

constexpr core::Instant kNow{1'700'000'000s};

/// Two partitions, `a` and `b`, each of one node with 64 CPUs. A point is a second of waiting.
class Queue {
 public:
  /// In Slurm's order.
  void add(std::uint32_t processors, Seconds limit, Seconds waited, const std::string& partition = "a") {
    const core::JobRequest& request = requests_.emplace_back(
        core::JobRequest{.partitions = partition, .processors = processors, .time_limit = limit});
    jobs.waiting.push_back({.id = core::JobId{static_cast<std::uint32_t>(requests_.size())},
                            .request = &request,
                            .may = &may_,
                            .fit = &cluster_.fit(request),
                            .waited = waited});
  }

  [[nodiscard]] Plan planned(LongestWait record = {}, Seconds max_bonus = 96h) const {
    return plan(cluster_, jobs, {}, {{.age = 100'000'000, .max_age = Seconds{1e8}}, max_bonus, 0s, record},
                kNow);
  }

  [[nodiscard]] double priority(const Plan& plan, std::size_t index) const {
    return jobs.waiting.at(index).waited.count() + plan.decisions.at(index).site_factor;
  }

  Jobs jobs;

 private:
  core::ClusterState state_ = [] {
    core::ClusterState state;
    for (const char* name : {"a", "b"}) {
      state.nodes.push_back({.name = name, .cpus = 64, .usable = true});
      state.partitions.push_back({.name = name, .nodes = {name}, .up = true});
    }
    return state;
  }();
  NodeMap cluster_{state_, {}};
  core::Eligibility may_ = core::eligibility({.partitions = "a", .processors = 1}, {});
  std::list<core::JobRequest> requests_;
};

TEST_CASE_METHOD(Queue, "the bonus grows with the site's longest wait, from two days up to the setting") {
  add(1, 1min, 0s);
  const double usual = priority(planned(), 0);
  CHECK(usual == Approx(Seconds{48h}.count()).epsilon(0.05));
  CHECK(priority(planned({72h, kNow}), 0) == Approx(1.5 * usual).epsilon(0.001));
  CHECK(priority(planned({1000h, kNow}), 0) == Approx(2 * usual).epsilon(0.001));
  CHECK(priority(planned({1000h, kNow}, 24h), 0) == Approx(usual / 2).epsilon(0.001));
  CHECK(priority(planned({1000h, kNow - 1000 * 24h}), 0) == usual);
}

TEST_CASE_METHOD(Queue, "a job is overdue by the measure of its own site") {
  add(1, 1min, 0s);
  add(4, 24h, 5h);
  CHECK(priority(planned({5h, kNow}), 1) > priority(planned({5h, kNow}), 0));
  CHECK(priority(planned({50h, kNow}), 1) < priority(planned({50h, kNow}), 0));
  CHECK(planned({1h, kNow}).longest_wait.length == 5h);
  CHECK(planned({}, 0h).decisions[1].site_factor == 0);
}

TEST_CASE_METHOD(Queue, "a job that is not waiting for its turn is never overdue, and sets no record") {
  add(4, 24h, 500h);
  jobs.waiting[0].ready = false;
  CHECK_FALSE(planned().decisions[0].overdue);
  CHECK(planned().longest_wait.length == 0s);
}

TEST_CASE_METHOD(Queue, "an overdue sweep takes turns, and does not use up those of another partition") {
  for (int task = 0; task < 10; ++task) add(4, 24h, 10h);
  add(4, 24h, 9h + 45min, "b");
  const Plan plan = planned();
  CHECK(std::ranges::count(plan.decisions, true, &Decision::overdue) == 2);
  CHECK(plan.decisions.front().overdue);
  CHECK(plan.decisions.back().overdue);
}

TEST_CASE_METHOD(Queue, "a wide job that leads the queue stays just ahead of an overdue one") {
  add(64, 24h, 1h);
  add(64, 1min, 0s);
  add(4, 24h, 10h);
  const Plan plan = planned();
  CHECK(priority(plan, 0) > priority(plan, 2));
  CHECK(priority(plan, 2) > priority(plan, 1));
}

TEST_CASE("whatever else waits, at most one job stands before the oldest once it is overdue") {
  REQUIRE(rc::check([](const std::vector<std::array<std::uint8_t, 3>>& others, std::uint8_t size) {
    Queue queue;
    for (const auto& [processors, limit, waited] : others)
      queue.add(1 + processors % 64U, 1min + limit * limit * 1s, waited * 2min);
    queue.add(1 + size % 64U, 48h, 9h);
    const Plan plan = queue.planned({9h, kNow});
    for (std::size_t index = 1; index < others.size(); ++index)
      RC_ASSERT(queue.priority(plan, index) < queue.priority(plan, others.size()));
  }));
}

}  // namespace skelcast::scheduling::ranking_tests
