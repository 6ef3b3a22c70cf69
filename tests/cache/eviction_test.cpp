// Quotas, retention, and eviction before the map fills.
#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <map>

#include "tests/cache/samples.hpp"
#include "tests/support/places.hpp"

namespace skelcast::test {
namespace {

using skeleton_cache::Cache;

bool holds(const Cache& cache, core::UserId owner, unsigned number) {
  return cache.find_skeleton(sample_skeleton(owner, number).id).has_value();
}

TEST_CASE("a user over quota loses their own least recently used skeleton") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  cache.put_skeleton(sample_skeleton(kBob, 0), noise(kMebibyte, 0));
  for (unsigned number = 1; number <= 4; ++number) {
    cache.put_skeleton(sample_skeleton(kAlice, number), noise(kMebibyte, number));
  }
  cache.mark_used(sample_skeleton(kAlice, 1).id, second(100));
  cache.put_skeleton(sample_skeleton(kAlice, 5), noise(kMebibyte, 5));

  CHECK_FALSE(holds(cache, kAlice, 2));
  CHECK(holds(cache, kAlice, 1));
  CHECK(holds(cache, kBob, 0));
  CHECK(cache.usage().evicted == 1);
}

TEST_CASE("a skeleton larger than the quota is refused, naming the setting") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  cache.put_skeleton(sample_skeleton(kAlice, 1), "kept");
  CHECK_THROWS_WITH(cache.put_skeleton(sample_skeleton(kAlice, 1), noise(5 * kMebibyte, 1)),
                    Catch::Contains("skelcast_user_quota_mib"));
  CHECK(cache.skeleton_bytes(sample_skeleton(kAlice, 1).id) == "kept");
}

TEST_CASE("heavy users filling the cache do not push out a light user's old skeleton") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  cache.put_skeleton(sample_skeleton(kAlice, 0), noise(50'000, 0));
  for (unsigned number = 1; number <= 40; ++number) {
    cache.put_skeleton(sample_skeleton(core::UserId{2000 + number % 6}, number), noise(kMebibyte, number));
  }
  CHECK(holds(cache, kAlice, 0));
  CHECK(cache.usage().bytes <= kSmallLimits.map_bytes);
  CHECK(cache.usage().skeletons >= 15);
}

TEST_CASE("history that outgrows the cache loses its oldest, and leaves room for skeletons") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), {kMebibyte, kMebibyte, kSmallLimits.retention});
  cache.put_skeleton(sample_skeleton(kAlice, 0), noise(100'000, 0));
  std::uint32_t job = 0;
  for (int batch = 0; batch < 8; ++batch) {
    std::vector<core::Outcome> outcomes(400);
    for (auto& outcome : outcomes) outcome = sample_outcome(kBob, ++job);
    cache.put_jobs({}, outcomes);
  }
  const auto kept = all_outcomes(cache);
  REQUIRE(kept.size() < job);
  CHECK(core::raw(kept.back().job) == job);
  CHECK(core::raw(kept.front().job) == job - kept.size() + 1);
  CHECK(holds(cache, kAlice, 0));
}

TEST_CASE("retention counts from a skeleton's last use, and from when an old log was imported") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  cache.put_skeleton(sample_skeleton(kAlice, 1), "unused");
  cache.put_skeleton(sample_skeleton(kAlice, 2), "used");
  cache.mark_used(sample_skeleton(kAlice, 2).id, core::now());
  cache.import_outcomes(std::array{sample_outcome(kAlice, 0)});
  cache.put_state("survey", "kept");

  CHECK(cache.collect_garbage(core::now()) == 1);
  CHECK(holds(cache, kAlice, 2));
  std::size_t removed = 0;
  for (int day = 1; day <= 91; ++day) removed += cache.collect_garbage(core::now() + std::chrono::days{day});
  CHECK(removed == 2);
  CHECK(cache.find_state("survey") == "kept");
}

TEST_CASE("neither a jump of the clock nor a far shorter retention erases the cache in one step") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  cache.put_skeleton(sample_skeleton(kAlice, 1), "bytes");
  cache.mark_used(sample_skeleton(kAlice, 1).id, core::now() - std::chrono::days{1});
  cache.import_outcomes(std::array{sample_outcome(kAlice, 0)});
  if (GENERATE(true, false)) cache.collect_garbage(core::now());

  CHECK(cache.collect_garbage(core::now() + std::chrono::years{1}) == 0);
  cache.set_limits({kSmallLimits.map_bytes, kSmallLimits.user_quota_bytes, core::Seconds{30}});
  CHECK(cache.collect_garbage(core::now()) == 0);
}

TEST_CASE("limits can be raised and lowered while the cache is open") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), {kMebibyte, kMebibyte, std::chrono::years{100}});
  cache.set_limits({16 * kMebibyte, 8 * kMebibyte, std::chrono::years{100}});
  for (unsigned number = 0; number < 6; ++number) {
    cache.put_skeleton(sample_skeleton(kAlice, number), noise(kMebibyte, number));
  }
  CHECK(cache.usage().skeletons == 6);
  cache.set_limits({16 * kMebibyte, 2 * kMebibyte, std::chrono::years{100}});
  CHECK(cache.collect_garbage(core::now()) == 4);
}

TEST_CASE("any stream of skeletons is accepted, and leaves the cache sound and within its limits") {
  const skeleton_cache::Limits limits{2 * kMebibyte, kMebibyte, kSmallLimits.retention};
  const TemporaryDirectory directory;
  // One cache serves every round, so that its free pages get scattered.
  Cache cache(directory.path(), limits);
  CHECK(rc::check([&] {
    for (int step = 0; step < 3; ++step) {
      const core::UserId owner{*rc::gen::resize(100, rc::gen::inRange(1U, 6U))};
      const unsigned number = *rc::gen::resize(100, rc::gen::inRange(0U, 40U));
      const auto size = (limits.map_bytes / 4) >> *rc::gen::resize(100, rc::gen::inRange(0, 7));
      cache.put_skeleton(sample_skeleton(owner, number), noise(size, number));
      RC_ASSERT(cache.skeleton_bytes(sample_skeleton(owner, number).id).value() == noise(size, number));
    }
    std::map<core::UserId, std::uint64_t> held;
    for (const auto& entry : cache.skeletons()) RC_ASSERT((held[entry.owner] += entry.bytes) <= kMebibyte);
    RC_ASSERT(cache.usage().bytes <= limits.map_bytes);
    RC_ASSERT(cache.verify().problems.empty());
  }));
}

}  // namespace
}  // namespace skelcast::test
