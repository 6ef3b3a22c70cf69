#include "daemon/jobs/sightings.hpp"

#include <catch2/catch.hpp>

namespace skelcast::test::sightings {

TEST_CASE("a script that still runs keeps what was seen of it, however many others its owner has") {
  constexpr core::UserId kUser{1};
  const core::Sighting usual{core::digest_of("usual"), core::digest_of("wrapper"), {.read = {7}}};
  daemon::Sightings seen;
  for (std::uint64_t run = 1; run < 5000; ++run) {
    if (run % 1000 == 1) seen.add(kUser, usual, core::digest_of("solver"), core::instant_at(run));
    seen.add(kUser, {core::Digest{1, run}}, {}, core::instant_at(run));
  }
  CHECK(seen.files_of(kUser, {.series = usual.series}).read.at(7) == core::instant_at(1));
  CHECK(seen.program_of(kUser, usual.series, {}) == core::digest_of("solver"));
}

}  // namespace skelcast::test::sightings
