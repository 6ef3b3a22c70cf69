// The two things that the daemon and the plugins hand each other: a job's mark and the snapshot.

#include <rapidcheck.h>

#include <catch2/catch.hpp>

// After Catch2, whose macros it uses.
#include <rapidcheck/catch.h>

#include "core/files.hpp"
#include "core/job/mark.hpp"
#include "core/snapshot.hpp"
#include "core/snapshot_generated.h"
#include "core/stored_format.hpp"
#include "tests/support/places.hpp"

namespace skelcast::test::formats {
namespace {

core::Snapshot sample_snapshot() {
  constexpr core::NodeClassId kFirst{1};
  constexpr core::NodeClassId kSecond{2};
  return {.expires = core::Instant{std::chrono::seconds{1'700'000'000}},
          .classes = {{kFirst, 2, "n[3-4]"}, {kSecond, 0, "n[1-2]"}},
          .known = {{core::UserId{1000}, {1, 2}, 500, 2, {{kSecond, 60}, {kFirst, 90}}},
                    {core::UserId{1001}, {3, 4}, -7, 1, {}},
                    {core::UserId{1000}, {5, 6}, 0, 4, {{kFirst, 10}}}},
          .factors = {{core::JobId{7}, 300}, {core::JobId{9}, 1}}};
}

std::string pack_as(core::snapshot_file::RootT root, std::uint32_t version) {
  return core::pack(std::move(root), {.noun = "snapshot", .identifier = "SKSN", .version = version});
}

}  // namespace

TEST_CASE("a mark survives any exclusions and any comment of another tool") {
  rc::prop("written, found and removed", [](const std::string& comment, const std::string& exclusions,
                                            std::uint64_t word, std::int32_t factor, bool flag) {
    const core::JobMark mark{.role = static_cast<core::JobRole>(word % 4),
                             .submit_key = {word, 1},
                             .context = {0, word},
                             .signalled = flag,
                             .site_factor = factor,
                             .promoted = !flag,
                             .placed_on = flag ? std::optional{core::NodeClassId{0}} : std::nullopt,
                             .user_exclusions = exclusions,
                             .written_exclusions = {word, word}};
    const std::string marked = core::with_mark(core::with_mark(comment, {}), mark);
    RC_ASSERT(core::find_mark(marked) == mark);
    RC_ASSERT(core::without_mark(marked) == comment);
  });
}

TEST_CASE("a user's exclusions cannot add fields to the mark") {
  const core::JobMark mark{.user_exclusions = "n1;role=probe skelcast:role=survey"};
  CHECK(core::find_mark(core::with_mark("", mark)) == mark);
}

TEST_CASE("marks of this release and of later ones are read") {
  const auto mark =
      core::find_mark("JS1:abc skelcast:role=user;factor=-5;colour=red;class=2;excluded=n[1-2] end");
  CHECK(mark ==
        core::JobMark{.site_factor = -5, .placed_on = core::NodeClassId{2}, .user_exclusions = "n[1-2]"});
  CHECK(core::find_mark("skelcast:role=auditor")->role == core::JobRole::opted_out);
  CHECK_FALSE(core::find_mark("notskelcast:role=probe"));
  CHECK(core::without_mark("skelcast:role=user JS1:abc") == "JS1:abc");
}

TEST_CASE("a snapshot comes back sorted, and the first format still reads") {
  core::Snapshot shuffled = sample_snapshot();
  std::ranges::reverse(shuffled.known);
  std::ranges::reverse(shuffled.factors);
  CHECK(core::decode_snapshot(core::encode_snapshot(shuffled)) == sample_snapshot());

  const auto fixture = source_path("tests/plugins/fixtures/snapshot-v1");
  CHECK(core::decode_snapshot(core::read_file(fixture, core::kMaxSnapshotBytes)) == sample_snapshot());
}

TEST_CASE("a snapshot that is cut short, inconsistent or newer is refused") {
  const std::string bytes = core::encode_snapshot(sample_snapshot());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(core::decode_snapshot(bytes.substr(0, size)), core::FormatError);
  }
  core::snapshot_file::RootT inconsistent;
  inconsistent.known.emplace_back(1, 2, 1000, 0, 1, /*choice_count=*/3);
  CHECK_THROWS_WITH(core::decode_snapshot(pack_as(std::move(inconsistent), 1)),
                    Catch::Contains("too few choices"));
  CHECK_THROWS_WITH(core::decode_snapshot(pack_as({}, 2)), Catch::Contains("upgrade Skelcast"));
}

}  // namespace skelcast::test::formats
