// Damage, crashes and a full disk.
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <thread>

#include "core/files.hpp"
#include "skeleton_cache/keys.hpp"
#include "skeleton_cache/tables.hpp"
#include "tests/cache/samples.hpp"
#include "tests/support/places.hpp"

namespace skelcast::test {
namespace {

using skeleton_cache::Cache;
using skeleton_cache::Tables;

void fill_with_skeletons(const TemporaryDirectory& directory) {
  Cache cache(directory.path(), kSmallLimits);
  for (unsigned number = 0; number < 5; ++number) {
    cache.put_skeleton(sample_skeleton(kAlice, number), noise(100'000, number));
  }
  cache.put_jobs(std::array{sample_job(kAlice, 7)});
}

void tamper_with(const TemporaryDirectory& directory, const std::function<void(Tables&)>& change) {
  const skeleton_cache::lmdb::Environment environment(directory.path(), kSmallLimits.map_bytes);
  const auto set = skeleton_cache::TableSet::open(environment);
  Tables tables(environment, Tables::Access::write, set);
  change(tables);
  tables.commit();
}

TEST_CASE("a damaged file is set aside whole, and the cache starts afresh") {
  const TemporaryDirectory directory;
  fill_with_skeletons(directory);
  std::string bytes = core::read_file(directory / "data.mdb", 64 * kMebibyte);
  const auto headers = 2 * static_cast<std::size_t>(getpagesize());
  SECTION("not LMDB at all") { bytes = noise(50'000, 1); }
  SECTION("cut short") { bytes.resize(bytes.size() / 2); }
  SECTION("zeros after the headers") { bytes = bytes.substr(0, headers) + std::string(bytes.size(), '\0'); }
  SECTION("noise after the headers") { bytes = bytes.substr(0, headers) + noise(bytes.size(), 2); }
  directory.write("data.mdb", bytes);

  Cache cache(directory.path(), kSmallLimits);
  REQUIRE(cache.set_aside());
  CHECK((core::read_file(*cache.set_aside() / "data.mdb", 64 * kMebibyte) == bytes));
  cache.put_skeleton(sample_skeleton(kAlice, 1), "new");
  CHECK(cache.skeletons().size() == 1);
}

TEST_CASE("damaged records read as absent, are reported, and are all that a repair removes") {
  const TemporaryDirectory directory;
  fill_with_skeletons(directory);
  const core::Digest bad_contents = sample_skeleton(kAlice, 1).id;
  const core::Digest bad_entry = sample_skeleton(kAlice, 2).id;
  tamper_with(directory, [&](Tables& tables) {
    using skeleton_cache::make_key;
    tables.put(tables.named.contents, make_key(bad_contents), noise(100'000, 99));
    tables.put(tables.named.skeletons, make_key(bad_entry), "rubbish");
    tables.put_dated(tables.named.jobs, "", make_key(core::JobId{7}, kAlice), "rubbish");
  });

  Cache cache(directory.path(), kSmallLimits);
  CHECK_FALSE(cache.set_aside());
  CHECK_FALSE(cache.skeleton_bytes(bad_contents));
  CHECK_FALSE(cache.find_skeleton(bad_entry));
  CHECK_FALSE(cache.find_job(core::JobId{7}));
  CHECK(cache.verify().problems.size() == 3);
  CHECK(cache.repair().problems.size() == 3);
  CHECK(cache.verify().problems.empty());
  CHECK(cache.skeletons().size() == 3);
}

TEST_CASE("a cache from a newer release is refused and left where it is") {
  const TemporaryDirectory directory;
  fill_with_skeletons(directory);
  tamper_with(directory, [](Tables& tables) {
    tables.put(tables.named.format, "version",
               skeleton_cache::make_key(skeleton_cache::kCacheFormatVersion + 1));
  });
  CHECK_THROWS_WITH(Cache(directory.path(), kSmallLimits), Catch::Contains("upgrade Skelcast"));
  CHECK_FALSE(std::filesystem::exists(directory / "damaged-1"));
}

TEST_CASE("a cache that is open cannot be opened again") {
  const TemporaryDirectory directory;
  const Cache first(directory.path(), kSmallLimits);
  CHECK_THROWS_WITH(Cache(directory.path(), kSmallLimits), Catch::Contains("already running"));
}

[[noreturn]] void write_until_killed(const TemporaryDirectory& directory, std::uint32_t job, int progress) {
  try {
    Cache cache(directory.path(), kSmallLimits);
    for (;; ++job) {
      cache.put_jobs(std::array{sample_job(kAlice, job)}, std::array{sample_outcome(kAlice, job)});
      if (write(progress, &job, sizeof job) < 0) break;
    }
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
  _exit(EXIT_FAILURE);
}

TEST_CASE("a writer killed at any moment loses nothing that it had committed") {
  const TemporaryDirectory directory;
  std::uint32_t committed = 0;
  for (int round = 0; round < 10; ++round) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    const core::FileDescriptor progress(ends[0]);
    const pid_t writer = fork();
    REQUIRE(writer >= 0);
    if (writer == 0) write_until_killed(directory, committed + 1, ends[1]);
    close(ends[1]);
    REQUIRE(read(progress.get(), &committed, sizeof committed) > 0);
    std::this_thread::sleep_for(std::chrono::microseconds(700 * round));
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    while (read(progress.get(), &committed, sizeof committed) > 0) continue;

    const Cache cache(directory.path(), kSmallLimits);
    CHECK(cache.usage().outcomes >= committed);
    CHECK(cache.usage().jobs == cache.usage().outcomes);
    CHECK(cache.verify().problems.empty());
  }
}

/// A small file system that only this process sees.
class SmallDisk {
 public:
  explicit SmallDisk(std::filesystem::path place)
      : place_(std::move(place)),
        mounted_(unshare(CLONE_NEWNS) == 0 &&
                 mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                 mount("tmpfs", place_.c_str(), "tmpfs", 0, "size=2m") == 0) {}
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk() {
    if (mounted_) umount2(place_.c_str(), MNT_DETACH);
  }
  explicit operator bool() const { return mounted_; }

 private:
  std::filesystem::path place_;
  bool mounted_;
};

TEST_CASE("a full disk is a clear error, keeps what was stored, and passes when space is freed") {
  const TemporaryDirectory directory;
  const SmallDisk disk(directory.path());
  if (!disk) return cannot_run("mounting a small disk needs root");
  const auto ballast = directory.write("ballast", noise(3 * kMebibyte / 2, 0));
  {
    Cache cache(directory / "cache", kSmallLimits);
    cache.put_skeleton(sample_skeleton(kAlice, 1), "kept");
    CHECK_THROWS_WITH(cache.put_skeleton(sample_skeleton(kAlice, 2), noise(kMebibyte, 2)),
                      Catch::Contains("full disk"));
  }
  Cache cache(directory / "cache", kSmallLimits);
  CHECK_FALSE(cache.set_aside());
  CHECK(cache.skeletons().size() == 1);
  std::filesystem::remove(ballast);
  cache.put_skeleton(sample_skeleton(kAlice, 2), noise(kMebibyte, 2));
  CHECK(cache.verify().problems.empty());
}

}  // namespace
}  // namespace skelcast::test
