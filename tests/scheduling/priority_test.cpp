// The bonus, its conversion to a site factor, the overrun penalty and the probe budget.
#include "scheduling/priority.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "scheduling/overrun_ledger.hpp"
#include "scheduling/probe_budget.hpp"

namespace skelcast::scheduling::priority_tests {

using namespace std::chrono_literals;
using core::Seconds;

constexpr core::Instant kNoon{1'700'000'000s};
constexpr core::UserId kUser{1000};

JobStanding standing(Seconds median, Seconds limit = 24h, double share = 0.05) {
  return {
      .runtime = core::RuntimeDistribution{median, 0.1, 0.1}, .time_limit = limit, .machine_share = share};
}

Seconds bonus(const JobStanding& job) { return credit_of(job) * 48h; }

std::int32_t decide_site_factor(const JobStanding& job, const SiteWeights& weights, Seconds full_bonus,
                                Seconds waited = 0s) {
  return PointScale{weights, full_bonus}.site_factor(credit_of(job), waited);
}

TEST_CASE("shorter, narrower, surer and more tightly limited jobs earn more") {
  CHECK(bonus(standing(15s)) > bonus(standing(1min)));
  CHECK(bonus(standing(1min)) > bonus(standing(1h)));
  CHECK(bonus(standing(1h, 24h, 0.01)) > bonus(standing(1h, 24h, 0.1)));
  CHECK(bonus(standing(1h, 2h)) > bonus(standing(1h, 24h)));
  JobStanding may_run_long = standing(1h);
  may_run_long.runtime = core::RuntimeDistribution{1h, 0.1, 2};
  CHECK(bonus(standing(1h)) > bonus(may_run_long));
}

TEST_CASE("a job without a prediction is ranked by its limit, and a penalised user's gets nothing") {
  JobStanding job = standing(6s, 1h);
  CHECK(bonus({.time_limit = 1min, .machine_share = job.machine_share}) > bonus(job));
  CHECK(bonus({.time_limit = 1h, .machine_share = job.machine_share}) < bonus(job));
  job.penalised = true;
  CHECK(decide_site_factor(job, {.age = 1000}, 48h) == 0);
}

TEST_CASE("the site factor is the bonus as age under the site's weights") {
  const JobStanding job = standing(1min);
  const SiteWeights one_point_a_second{.age = 7 * 86400, .max_age = 7 * 24h};
  CHECK(decide_site_factor(job, one_point_a_second, 48h) == Approx(bonus(job).count()).margin(1));
}

TEST_CASE("no bonus for being short outweighs a job that has reached the site's largest age") {
  REQUIRE(
      rc::check([](std::uint32_t median, std::uint32_t limit, std::uint32_t weight, std::uint16_t max_age) {
        const SiteWeights weights{.age = weight | 1U, .max_age = Seconds{max_age + 1}};
        const JobStanding job = standing(Seconds{median}, Seconds{limit});
        RC_ASSERT(bonus(job) >= 0s && bonus(job) <= 48h);
        RC_ASSERT(decide_site_factor(job, weights, 48h) >= 0);
        RC_ASSERT(decide_site_factor(job, weights, 48h) <= weights.age / 2.0 + 1);
      }));
}

TEST_CASE("where age has no weight, waiting still catches up with any bonus") {
  const SiteWeights weights{.age = 0, .largest_other = GENERATE(0U, 100'000U)};
  const std::int32_t short_job = decide_site_factor(standing(10s, 1min), weights, 48h);
  CHECK(short_job > decide_site_factor(standing(10h), weights, 48h));
  CHECK(decide_site_factor({}, weights, 48h, 48h) >= short_job);
  CHECK(short_job <= 10'000);
}

TEST_CASE("a job that needs most of the machine has more credit than a short one") {
  CHECK(credit_of(standing(12h, 24h, 0.8)) > credit_of(standing(10s, 1min)));
}

TEST_CASE("beside a heavy fair share a full bonus is a tenth of it, and no credit overturns it") {
  const SiteWeights weights{.age = 1000, .largest_other = 100'000};
  CHECK(PointScale{weights, 48h}.site_factor(1, 0s) == 10'000);
  CHECK(PointScale{weights, 96h}.site_factor(1, 0s) == 10'000);
  CHECK(PointScale{weights, 12h}.site_factor(1, 0s) == 2500);
  CHECK(PointScale{weights, 96h}.site_factor(100, 1000h) == 21'000);
  CHECK(PointScale{weights, 0h}.site_factor(1, 1000h) == 0);
}

TEST_CASE("a cache gives the credit of the job as it now stands") {
  CreditCache cache;
  for (const Seconds median : {10s, 10s, 5000s})
    CHECK(cache.credit_of(standing(median)) == credit_of(standing(median)));
}

TEST_CASE("a promotion passes the blocked job whatever the bound on the bonus") {
  CHECK(100 + factor_to_pass(50'000'000, 100) > 50'000'000);
  CHECK(factor_to_pass(0xFFFF'FFFF, 100) == 2'147'483'645);
}

TEST_CASE("a broken promotion costs its user a while, and nobody else anything") {
  OverrunLedger ledger;
  ledger.record_broken_promotion(kUser, kNoon);
  CHECK(ledger.penalised(kUser, kNoon + 2h - 1s));
  CHECK_FALSE(ledger.penalised(kUser, kNoon + 2h));
  CHECK_FALSE(ledger.penalised(core::UserId{1001}, kNoon));

  for (int again = 0; again < 100; ++again) ledger.record_broken_promotion(kUser, kNoon);
  CHECK(ledger.penalised(kUser, kNoon + 24h - 1s));
  CHECK_FALSE(ledger.penalised(kUser, kNoon + 24h));
}

TEST_CASE("a habit of gross overruns is penalised, but not one overrun or many small ones") {
  OverrunLedger ledger;
  core::Outcome outcome{.features = {.user = kUser}, .ended = kNoon, .elapsed = 5min};
  outcome.answer = core::Prediction{.runtime = {1min, 0.1, 0.1}};
  for (int run = 0; run < 50; ++run) ledger.observe(outcome);
  outcome.elapsed = 2h;
  ledger.observe(outcome);
  CHECK_FALSE(ledger.penalised(kUser, kNoon));
  for (int run = 0; run < 3; ++run) ledger.observe(outcome);
  CHECK(ledger.penalised(kUser, kNoon));
}

TEST_CASE("the stragglers of a large sweep are no habit, but good runs do not buy off a penalty") {
  OverrunLedger ledger;
  core::Outcome outcome{.features = {.user = kUser}, .ended = kNoon};
  outcome.answer = core::Prediction{.runtime = {1min, 0.1, 0.1}};
  const auto run_sweep = [&] {
    for (int task = 1; task <= 1000; ++task) {
      outcome.elapsed = task % 50 == 25 ? 2h : 1min;
      ledger.observe(outcome);
    }
  };
  run_sweep();
  CHECK_FALSE(ledger.penalised(kUser, kNoon));
  ledger.record_broken_promotion(kUser, kNoon);
  run_sweep();
  CHECK(ledger.penalised(kUser, kNoon));
}

bool spend(ProbeBudget& budget, Seconds amount, core::Instant now, core::UserId user = kUser) {
  if (!budget.allows(user, amount, now)) return false;
  budget.charge(user, amount, now);
  return true;
}

TEST_CASE("one user cannot use up the budget") {
  ProbeBudget budget({.percent = 1, .allowance = 600s}, kNoon, 600s);
  while (spend(budget, 60s, kNoon)) REQUIRE(budget.balance(kNoon) >= 0s);
  CHECK(spend(budget, 60s, kNoon, core::UserId{1001}));
}

TEST_CASE("a new cluster probes at once from its allowance, and then at its share of node time") {
  ProbeBudget budget({.percent = 1, .allowance = 600s, .cluster_nodes = 100}, kNoon, 600s);
  CHECK(spend(budget, 500s, kNoon));
  CHECK_FALSE(spend(budget, 500s, kNoon));
  CHECK(spend(budget, 500s, kNoon + 400s, core::UserId{1001}));
  budget.charge(kUser, -480s, kNoon + 400s);
  CHECK(budget.balance(kNoon + 400s) == 480s);
  CHECK(budget.balance(kNoon + 24h * 30) == 24h);
}

TEST_CASE("a budget of zero percent allows no probe") {
  ProbeBudget budget({.percent = 0, .cluster_nodes = 100}, kNoon, 600s);
  CHECK_FALSE(spend(budget, 1s, kNoon + 24h));
}

TEST_CASE("probes never take more than the allowance and the share together") {
  REQUIRE(rc::check([](const std::vector<std::pair<std::uint8_t, std::uint8_t>>& requests) {
    ProbeBudget budget({.percent = 1, .allowance = 100s, .cluster_nodes = 10}, kNoon, 100s);
    core::Instant now = kNoon;
    Seconds spent{0};
    for (const auto& [pause, cost] : requests) {
      now += std::chrono::seconds{pause};
      if (spend(budget, Seconds{cost}, now)) spent += Seconds{cost};
    }
    RC_ASSERT(spent <= 100.001s + (now - kNoon) * 0.1);
  }));
}

}  // namespace skelcast::scheduling::priority_tests
