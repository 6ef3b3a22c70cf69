// Which jobs are promoted into a gap, and onto which nodes.
#include "scheduling/promotion.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "estimator/estimator.hpp"

namespace skelcast::scheduling::promotion_tests {

using namespace std::chrono_literals;
using core::Seconds;
using Nodes = std::vector<std::uint32_t>;

Gap two_nodes_for(Seconds length) { return {.nodes = {{0, 4, 1000}, {1, 4, 1000}}, .length = length}; }

PromotionCandidate filler(Seconds median = 20s, double sigma = 0.1) {
  return {.runtime = {median, sigma, sigma}, .time_limit = 50min, .processors_per_node = 4};
}

bool is_promoted(const Gap& gap, const PromotionCandidate& job) {
  return !choose_promotions(gap, std::span(&job, 1)).empty();
}

TEST_CASE("a job with a 50-minute limit, known from six runs to take seconds, fills a 3-minute gap") {
  const core::JobFeatures job{
      .work = {.submission = core::digest_of("job")}, .processors = 4, .time_limit = 50min};
  estimator::Estimator estimator;
  for (const Seconds elapsed : {3s, 2s, 9s, 3s, 2s, 4s})
    estimator.observe({.features = job, .elapsed = elapsed});
  PromotionCandidate candidate = filler();
  candidate.runtime =
      std::get<core::Prediction>(estimator.estimate(job, core::NodeClassId{1}).answer).runtime;
  CHECK(is_promoted(two_nodes_for(3min), candidate));
}

TEST_CASE("the upper bound must fit the gap, not only the median") {
  CHECK(is_promoted(two_nodes_for(3min), filler(100s, 0.1)));
  CHECK_FALSE(is_promoted(two_nodes_for(3min), filler(100s, 0.6)));
}

TEST_CASE("a job whose overrun could cost the blocked job much is not promoted") {
  PromotionCandidate job = filler(2min, 2);
  CHECK(is_promoted(two_nodes_for(2h), {.runtime = job.runtime, .time_limit = 130min}));
  job.time_limit = 8h;
  CHECK_FALSE(is_promoted(two_nodes_for(2h), job));
  job = filler();
  job.time_limit = 0s;
  CHECK_FALSE(is_promoted(two_nodes_for(2h), job));
}

TEST_CASE("a job whose limit fits the gap is left to Slurm's own backfill") {
  CHECK_FALSE(is_promoted(two_nodes_for(1h), filler()));
}

TEST_CASE("a job's whole limit must fit before a maintenance reservation") {
  Gap gap = two_nodes_for(3min);
  gap.reserved_after = 49min;
  CHECK_FALSE(is_promoted(gap, filler()));
  gap.reserved_after = 51min;
  CHECK(is_promoted(gap, filler()));
}

TEST_CASE("several jobs are promoted at once, each onto room of its own") {
  const auto promotions = choose_promotions(two_nodes_for(3min), std::vector(3, filler()));
  REQUIRE(promotions.size() == 2);
  CHECK(promotions[0].nodes == Nodes{0});
  CHECK(promotions[1].nodes == Nodes{1});
}

TEST_CASE("risk that earlier promotions took counts against later ones") {
  Gap gap = two_nodes_for(3min);
  gap.risk_taken = PromotionPolicy{}.risk_per_gap;
  CHECK_FALSE(is_promoted(gap, filler()));
}

TEST_CASE("a promotion respects memory, whole nodes and the nodes that a job may use") {
  Gap gap = two_nodes_for(3min);
  gap.nodes[0].idle = false;
  PromotionCandidate job = filler();
  job.whole_nodes = true;
  CHECK(choose_promotions(gap, std::span(&job, 1)).at(0).nodes == Nodes{1});
  job.allowed_nodes = {0};
  CHECK_FALSE(is_promoted(gap, job));
  job = filler();
  job.memory_per_node_mib = 1001;
  CHECK_FALSE(is_promoted(gap, job));
}

TEST_CASE("promotions never overfill a node or the gap's risk") {
  REQUIRE(rc::check([](const std::vector<std::array<std::uint8_t, 3>>& shapes) {
    std::vector<PromotionCandidate> jobs;
    for (const auto& [median, nodes, processors] : shapes) {
      PromotionCandidate& job = jobs.emplace_back(filler(Seconds{median + 1}, 0.3));
      job.job = core::JobId{static_cast<std::uint32_t>(jobs.size() - 1)};
      job.nodes = 1 + nodes % 3U;
      job.processors_per_node = 1 + processors % 5U;
    }
    std::array<std::uint32_t, 2> used{};
    double risk = 0;
    for (const Promotion& promotion : choose_promotions(two_nodes_for(3min), jobs)) {
      const PromotionCandidate& job = jobs.at(core::raw(promotion.job));
      RC_ASSERT(promotion.nodes.size() == job.nodes);
      RC_ASSERT(promotion.upper_bound < 3min);
      for (const std::uint32_t node : promotion.nodes) used.at(node) += job.processors_per_node;
      risk += promotion.overrun_chance;
    }
    RC_ASSERT(used[0] <= 4U && used[1] <= 4U);
    RC_ASSERT(risk <= PromotionPolicy{}.risk_per_gap);
  }));
}

}  // namespace skelcast::scheduling::promotion_tests
