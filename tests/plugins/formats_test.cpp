// What the daemon and the plugins hand each other: a job's mark, the snapshot and the job index.

#include <rapidcheck.h>

#include <catch2/catch.hpp>

// After Catch2, whose macros it uses.
#include <rapidcheck/catch.h>

#include "core/files.hpp"
#include "core/job/mark.hpp"
#include "core/job_index.hpp"
#include "core/snapshot.hpp"
#include "core/snapshot_generated.h"
#include "core/stored_format.hpp"
#include "tests/support/places.hpp"

namespace skelcast::test::formats {
namespace {

core::Snapshot sample_snapshot() {
  return {.expires = core::Instant{std::chrono::seconds{1'700'000'000}},
          .secret = {11, 12},
          .worth_placing = {{1, 2}, {3, 4}},
          .jobs = {{core::JobId{7}, 300, -7, true, "n1", {5, 6}, {7, 8}}, {core::JobId{9}, 1}}};
}

std::string pack_as(core::snapshot_file::RootT root, std::uint32_t version) {
  return core::pack(std::move(root), {.noun = "snapshot", .identifier = "SKSN", .version = version});
}

}  // namespace

TEST_CASE("a mark survives any exclusions and any comment of another tool") {
  rc::prop("written, found and removed", [](const std::string& comment, const std::string& exclusions,
                                            std::uint64_t word, std::int32_t factor, bool flag) {
    const core::JobMark mark{
        .role = static_cast<core::JobRole>(word % 3),
        .submit_key = {word, 1},
        .context = {0, word},
        .signalled = flag,
        .site_factor = factor,
        .promotion =
            flag ? std::nullopt : std::optional{core::Promotion{.ahead_of = core::JobId{3}, .risk = 9}},
        .placed_on = flag ? std::optional{core::NodeClassId{0}} : std::nullopt,
        .user_exclusions = exclusions,
        .written_exclusions = {word, word}};
    const std::string marked = core::with_mark(core::with_mark(comment, {}), mark);
    RC_ASSERT(core::find_mark(marked) == mark);
    RC_ASSERT(core::with_mark(marked, {}) == comment);
  });
}

TEST_CASE("a user's exclusions cannot add fields to the mark") {
  const core::JobMark mark{.user_exclusions = "n1;role=probe skelcast:role=survey"};
  CHECK(core::find_mark(core::with_mark("", mark)) == mark);
}

TEST_CASE("marks of this release and of later ones are read") {
  const auto mark =
      core::find_mark("JS1:abc skelcast:role=user;factor=-5;colour=red;class=2;excluded=n[1-2] end");
  CHECK(mark == core::JobMark{.role = core::JobRole::user,
                              .site_factor = -5,
                              .placed_on = core::NodeClassId{2},
                              .user_exclusions = "n[1-2]"});
  CHECK(core::find_mark("skelcast:role=auditor").role != core::JobRole::user);
  CHECK(core::find_mark("notskelcast:role=user") == core::JobMark{});
  CHECK(core::with_mark("skelcast:role=user JS1:abc", {}) == "JS1:abc");
}

TEST_CASE("a snapshot comes back as it was, and one of the first format reads as expired") {
  const auto fixture = [](const std::string& name) {
    return core::decode_snapshot(
        core::read_file(source_path("tests/plugins/fixtures/" + name), core::kMaxSnapshotBytes));
  };
  CHECK(core::decode_snapshot(core::encode_snapshot(sample_snapshot())) == sample_snapshot());
  CHECK(fixture("snapshot-v2") == sample_snapshot());
  CHECK(fixture("snapshot-v1").expires == core::Instant{});
}

TEST_CASE("a snapshot that is cut short or newer is refused") {
  const std::string bytes = core::encode_snapshot(sample_snapshot());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(core::decode_snapshot(bytes.substr(0, size)), core::FormatError);
  }
  CHECK_THROWS_WITH(core::decode_snapshot(pack_as({}, 3)), Catch::Contains("upgrade Skelcast"));
}

TEST_CASE("a job index comes back as it was, unless its jobs are out of order") {
  core::JobIndex index{core::instant_at(1'700'000'000),
                       core::Seconds{0.5},
                       {{core::JobId{7}, 11, 900, -3, 2, true, true, 60}, {core::JobId{9}, 12}}};
  CHECK(core::decode_job_index(core::encode_job_index(index)) == index);
  CHECK(core::decode_job_index(core::read_file(source_path("tests/plugins/fixtures/job-index-v1"),
                                               core::kMaxJobIndexBytes)) == index);
  std::swap(index.jobs.front(), index.jobs.back());
  CHECK_THROWS_AS(core::decode_job_index(core::encode_job_index(index)), core::FormatError);
}

}  // namespace skelcast::test::formats
