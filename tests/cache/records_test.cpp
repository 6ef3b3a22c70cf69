// What goes into the cache comes out again, for its owner alone.
#include <catch2/catch.hpp>

#include "tests/cache/samples.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test {
namespace {

using skeleton_cache::Cache;

skeleton_cache::WorkLink sample_link(core::UserId user) {
  return {sample_features(user), {sample_skeleton(user, 1).id}, {{core::NodeClassId{2}, core::Seconds{2.5}}}};
}

void store_one_of_each(Cache& cache, core::UserId user, std::uint32_t job) {
  const auto entry = sample_skeleton(user, 1);
  cache.put_skeleton(entry, noise(10'000, 1));
  cache.put_result(sample_result(entry.id));
  cache.put_link(sample_link(user));
  cache.put_jobs(std::array{sample_job(user, job)}, std::array{sample_outcome(user, job)});
  cache.put_state("survey", std::string("a\0b", 3));
}

void check_one_of_each(const Cache& cache, core::UserId user, std::uint32_t job) {
  auto entry = sample_skeleton(user, 1);
  entry.bytes = 10'000;
  entry.checksum = core::digest_of(noise(10'000, 1));
  CHECK(cache.find_skeleton(entry.id) == entry);
  CHECK(cache.skeleton_bytes(entry.id) == noise(10'000, 1));
  CHECK(cache.results(entry.id) == std::vector{sample_result(entry.id)});
  CHECK(cache.links(user, core::digest_of("work")) == std::vector{sample_link(user)});
  CHECK(cache.find_job(core::JobId{job}) == sample_job(user, job));
  CHECK(all_outcomes(cache, {.user = user}) == std::vector{sample_outcome(user, job)});
  CHECK(cache.find_state("survey") == std::string("a\0b", 3));
  CHECK(cache.verify().problems.empty());
}

TEST_CASE("every field of every record survives closing the cache") {
  const TemporaryDirectory directory;
  {
    Cache cache(directory / "cache", kSmallLimits);
    store_one_of_each(cache, kAlice, 7);
  }
  check_one_of_each(Cache(directory / "cache", kSmallLimits), kAlice, 7);
}

void unpack_fixture(const std::string& name, const TemporaryDirectory& directory) {
  output_of("zstd -dc " + shell_word(source_path("tests/cache/fixtures/" + name).string()) + " >" +
            shell_word((directory / "data.mdb").string()));
}

TEST_CASE("a cache written in format version 2 is still read") {
  const TemporaryDirectory directory;
  unpack_fixture("version-2.mdb.zst", directory);
  check_one_of_each(Cache(directory.path(), kSmallLimits), kAlice, 7);
}

TEST_CASE("a cache written in format version 1 opens whole, time after time") {
  const TemporaryDirectory directory;
  unpack_fixture("version-1.mdb.zst", directory);
  auto entry = sample_skeleton(kAlice, 1);
  entry.summary.launch = {};
  entry.summary.command = {};
  entry.summary.inputs.clear();
  entry.bytes = 10'000;
  entry.checksum = core::digest_of(noise(10'000, 1));
  auto link = sample_link(kAlice);
  auto job = sample_job(kAlice, 7);
  auto outcome = sample_outcome(kAlice, 7);
  for (core::JobFeatures* features : {&link.features, &job.features, &outcome.features}) {
    features->work.checked.reset();
    features->limit_is_default = false;
    features->gres = features->directory = {};
  }

  for (int opening = 0; opening < 2; ++opening) {
    const Cache cache(directory.path(), kSmallLimits);
    CHECK(cache.find_skeleton(entry.id) == entry);
    CHECK(cache.skeleton_bytes(entry.id) == noise(10'000, 1));
    CHECK(cache.results(entry.id) == std::vector{sample_result(entry.id)});
    CHECK(cache.links(kAlice, core::digest_of("work")) == std::vector{link});
    CHECK(cache.find_job(core::JobId{7}) == job);
    CHECK(all_outcomes(cache) == std::vector{outcome});
    CHECK(cache.find_state("survey") == std::string("a\0b", 3));
    CHECK(cache.verify().problems.empty());
  }
}

TEST_CASE("forgetting a user removes all their records and nobody else's") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  store_one_of_each(cache, kAlice, 7);
  store_one_of_each(cache, kBob, 8);

  CHECK(cache.forget(kBob) == 4);
  check_one_of_each(cache, kAlice, 7);
  const auto usage = cache.usage();
  CHECK(std::array{usage.skeletons, usage.results, usage.jobs, usage.outcomes} ==
        std::array<std::uint64_t, 4>{1, 1, 1, 1});
  CHECK(cache.links(kBob, core::digest_of("work")).empty());
}

TEST_CASE("a skeleton cannot be stored under another user's id") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  auto forged = sample_skeleton(kAlice, 1);
  cache.put_skeleton(forged, "hers");
  forged.owner = kBob;
  CHECK_THROWS_WITH(cache.put_skeleton(forged, "his"), Catch::Contains("owner"));
  CHECK(cache.skeleton_bytes(forged.id) == "hers");
}

TEST_CASE("others see a skeleton only while it is shared") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  const auto entry = sample_skeleton(kAlice, 1);
  cache.put_skeleton(entry, "bytes");
  CHECK(cache.skeletons_visible_to(kBob).empty());
  cache.set_shared(entry.id, true);
  CHECK(cache.skeletons_visible_to(kBob).size() == 1);
  cache.set_shared(entry.id, false);
  CHECK(cache.skeletons_visible_to(kBob).empty());
  CHECK(cache.skeletons_visible_to(kAlice).size() == 1);
}

TEST_CASE("results go with the skeleton that they were taken from") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  const auto entry = sample_skeleton(kAlice, 1);
  cache.put_skeleton(entry, "first");
  cache.put_result(sample_result(entry.id));
  cache.put_skeleton(entry, "second");
  CHECK(cache.results(entry.id).empty());

  CHECK(cache.remove_skeleton(entry.id));
  CHECK_FALSE(cache.remove_skeleton(entry.id));
  cache.put_result(sample_result(entry.id));
  CHECK(cache.usage().results == 0);
}

TEST_CASE("a reused job id replaces the earlier user's record") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  cache.put_jobs(std::array{sample_job(kAlice, 7)});
  cache.put_jobs(std::array{sample_job(kBob, 7), sample_job(kBob, 300), sample_job(kBob, 9)});
  CHECK(cache.find_job(core::JobId{7}) == sample_job(kBob, 7));
  CHECK(cache.latest_jobs(kAlice, 10).empty());
  CHECK(cache.latest_jobs(kBob, 2) == std::vector{sample_job(kBob, 9), sample_job(kBob, 300)});
}

TEST_CASE("outcomes come in order of their end, each once") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  cache.put_jobs({}, std::array{sample_outcome(kAlice, 300), sample_outcome(kBob, 2)});
  cache.put_jobs({}, std::array{sample_outcome(kBob, 2)});
  CHECK(all_outcomes(cache) == std::vector{sample_outcome(kBob, 2), sample_outcome(kAlice, 300)});
  CHECK(all_outcomes(cache, {.ended_from = second(3)}) == std::vector{sample_outcome(kAlice, 300)});
}

TEST_CASE("an import keeps array tasks that look alike, and skips jobs already known") {
  const TemporaryDirectory directory;
  Cache cache(directory.path(), kSmallLimits);
  cache.put_jobs({}, std::array{sample_outcome(kAlice, 5)});
  auto task = sample_outcome(kAlice, 5);
  task.job = {};
  const std::array log{task, task, task};

  CHECK(cache.import_outcomes(log).size() == 2);
  CHECK(cache.import_outcomes(log).empty());
  CHECK(cache.usage().outcomes == 3);
}

}  // namespace
}  // namespace skelcast::test
