#include <unistd.h>

#include <catch2/catch.hpp>

#include "core/files.hpp"
#include "core/process.hpp"
#include "daemon/probes/stored_budget.hpp"
#include "daemon/spool.hpp"
#include "daemon/steering/broken_promotions.hpp"
#include "tests/support/places.hpp"

namespace skelcast::daemon {
namespace {

constexpr core::UserId kNobody{65534};

std::string run_script(core::UserId user, const std::string& script, const core::ProcessLimits& limits = {}) {
  return core::run_as(user, "/bin/sh", script, limits);
}

}  // namespace

TEST_CASE("a worker has its owner's rights, and none of the daemon's groups or environment") {
  if (::geteuid() != 0) return test::cannot_run("changing user needs root");
  const test::TemporaryDirectory private_to_root;
  const auto secret = private_to_root.write("secret", "text");

  CHECK(run_script(kNobody, "id -u; id -G; echo ${HOME-unset}") == "65534\n65534\nunset\n");
  CHECK_THROWS_WITH(run_script(kNobody, "cat " + secret.string()), Catch::Contains("Permission denied"));
}

TEST_CASE("a worker that passes a limit is stopped, and the limit is named") {
  const core::UserId self{::geteuid()};
  CHECK_THROWS_WITH(run_script(self, "exec sleep 100", {.time = std::chrono::seconds{1}}),
                    Catch::Contains("limit of 1 s"));
  CHECK_THROWS_WITH(run_script(self, "exec yes", {.output_bytes = 4096}), Catch::Contains("SIGXFSZ"));
  CHECK(run_script(self, "ulimit -v", {.memory_bytes = 64 << 20}) == "65536\n");
}

TEST_CASE("only a real directory of the job's owner counts as its trace") {
  const test::TemporaryDirectory spool_dir;
  const core::UserId self{::geteuid()};
  std::filesystem::create_directory(spool_dir / "trace.71.aa");
  std::filesystem::create_directory_symlink(spool_dir / "trace.71.aa", spool_dir / "trace.7.link");
  spool_dir.write("trace.7.file", "");
  CHECK_FALSE(spool::find_trace(spool_dir.path(), core::JobId{7}, self));

  std::filesystem::create_directory(spool_dir / "trace.7.bb");
  CHECK(spool::find_trace(spool_dir.path(), core::JobId{7}, self) == spool_dir / "trace.7.bb");
  CHECK_FALSE(spool::find_trace(spool_dir.path(), core::JobId{7}, core::UserId{::geteuid() + 1}));
}

TEST_CASE("a probe budget stored in format 1 is carried on, not refilled") {
  const test::TemporaryDirectory state;
  skeleton_cache::Cache cache{state / "cache", {16 << 20, 1 << 20, std::chrono::days{1}}};
  const scheduling::ProbeBudgetPolicy earning_nothing{.percent = 1, .allowance = core::Seconds{3600}};
  CHECK(load_budget(cache, earning_nothing).balance(core::now()) == core::Seconds{3600});

  cache.put_state(kBudgetState, core::read_file(test::source_path("tests/daemon/fixtures/budget-1"), 1024));
  store_budget(cache, load_budget(cache, earning_nothing));

  CHECK(load_budget(cache, earning_nothing).balance(core::now()) == core::Seconds{1234});
}

TEST_CASE("broken promotions stored in format 1 are remembered until they no longer matter") {
  const test::TemporaryDirectory state;
  skeleton_cache::Cache cache{state / "cache", {16 << 20, 1 << 20, std::chrono::days{1}}};
  cache.put_state(kBrokenPromotionsState,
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
