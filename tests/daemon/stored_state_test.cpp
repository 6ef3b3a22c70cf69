#include "daemon/stored_state.hpp"

#include <catch2/catch.hpp>

#include "core/files.hpp"
#include "tests/support/places.hpp"

namespace skelcast::daemon {

TEST_CASE("a probe budget stored in format 1 is carried on, not refilled") {
  const test::TemporaryDirectory state;
  skeleton_cache::Cache cache{state / "cache", {16 << 20, 1 << 20, std::chrono::days{1}}};
  const scheduling::ProbeBudgetPolicy earning_nothing{.percent = 1, .allowance = core::Seconds{3600}};
  CHECK(load_budget(cache, earning_nothing, core::now()).balance(core::now()) == core::Seconds{3600});

  cache.put_state("probe-budget", core::read_file(test::source_path("tests/daemon/fixtures/budget-1"), 1024));
  store_budget(cache, load_budget(cache, earning_nothing, core::now()), core::now());

  CHECK(load_budget(cache, earning_nothing, core::now()).balance(core::now()) == core::Seconds{1234});
}

TEST_CASE("broken promotions stored in format 1 are remembered until they no longer matter") {
  const test::TemporaryDirectory state;
  skeleton_cache::Cache cache{state / "cache", {16 << 20, 1 << 20, std::chrono::days{1}}};
  cache.put_state("broken-promotions",
                  core::read_file(test::source_path("tests/daemon/fixtures/broken-promotions-1"), 1024));
  const BrokenPromotion first{core::UserId{1001}, core::Instant{std::chrono::seconds{1'700'000'000}}};
  const BrokenPromotion second{core::UserId{1002}, first.time + std::chrono::days{1}};
  const BrokenPromotion third{core::UserId{1003}, first.time + std::chrono::hours{60}};

  store_broken_promotion(cache, second);
  CHECK(load_broken_promotions(cache) == std::vector{first, second});
  store_broken_promotion(cache, third);
  CHECK(load_broken_promotions(cache) == std::vector{second, third});
}

}  // namespace skelcast::daemon
