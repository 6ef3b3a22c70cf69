#include "core/job/eligibility.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "core/job/secret.hpp"

namespace skelcast::core {

TEST_CASE("a job is in scope only when its user, its account and all of its partitions are") {
  const Settings settings = parse_settings("skelcast_partitions=a:b,skelcast_users=ann").settings;
  CHECK(eligibility({.user_name = "ann", .partitions = "a,b"}, settings).watch);
  CHECK_FALSE(eligibility({.user_name = "ann", .partitions = "a,c"}, settings).watch);
  CHECK_FALSE(eligibility({.user_name = "bo", .partitions = "a"}, settings).watch);
  CHECK_FALSE(eligibility({.account = "y"}, parse_settings("skelcast_accounts=x").settings).watch);
}

TEST_CASE("an exclusion outranks the scope, and one excluded partition or QOS of a list is enough") {
  const Settings settings = parse_settings(
                                "skelcast_accounts=x:y,skelcast_exclude_accounts=Y,skelcast_exclude_users=bo,"
                                "skelcast_exclude_partitions=gpu,skelcast_exclude_qos=urgent")
                                .settings;
  CHECK(
      eligibility({.user_name = "ann", .account = "x", .qos = "normal", .partitions = "a"}, settings).watch);
  CHECK_FALSE(eligibility({.account = "y"}, settings).watch);
  CHECK_FALSE(eligibility({.user_name = "bo", .account = "x"}, settings).watch);
  CHECK_FALSE(eligibility({.account = "x", .partitions = "a,gpu"}, settings).watch);
  CHECK_FALSE(eligibility({.account = "x", .qos = "normal,urgent"}, settings).watch);
  CHECK_FALSE(eligibility({.qos = "normal"}, parse_settings("skelcast_qos=short").settings).watch);
}

TEST_CASE("arrays and wrappers are ranked by their history, and not narrowed") {
  const JobRequest request = GENERATE(JobRequest{.array = true}, JobRequest{.script = ScriptLimit::opaque},
                                      JobRequest{.batch = false});
  const Eligibility may = eligibility(request, {});
  CHECK(may.prioritise);
  CHECK_FALSE(may.place);
  CHECK_FALSE(may.promote);
}

TEST_CASE("a container is watched from outside and placed, and nothing enters it") {
  const Eligibility may = eligibility({.container = true}, {});
  CHECK(may.measure);
  CHECK(may.place);
  CHECK_FALSE(may.trace);
}

TEST_CASE("no lever is allowed without what it rests on") {
  CHECK(rc::check([] {
    const auto sometimes = [] { return *rc::gen::resize(100, rc::gen::inRange(0, 6)) == 0; };
    const JobRequest request{.batch = !sometimes(),
                             .prefers_features = sometimes(),
                             .has_time_min = sometimes(),
                             .array = sometimes(),
                             .container = sometimes(),
                             .script = static_cast<ScriptLimit>(sometimes() ? *rc::gen::inRange(0, 8) : 0),
                             .opted_out = sometimes(),
                             .unseen = sometimes()};
    const Eligibility may = eligibility(request, {.mode = sometimes() ? Mode::off : Mode::active});
    RC_ASSERT(may.watch || !(may.measure || may.trace || may.predict));
    RC_ASSERT(may.predict || !may.prioritise);
    RC_ASSERT(may.prioritise || !(may.place || may.promote));
    RC_ASSERT(!(request.has_time_min || request.prefers_features) || !may.prioritise);
  }));
}

TEST_CASE("a mark's digests confirm no guess without the secret") {
  const JobMark plain{JobRole::user, digest_of("script"), digest_of("PASSWORD=1234"), 7};
  JobMark twin = plain;
  twin.salt = 8;
  const Digest secret = random_digest();
  const JobMark masked = toggle_mask(plain, secret);
  CHECK(masked.context != plain.context);
  CHECK(masked.context != toggle_mask(twin, secret).context);
  CHECK(toggle_mask(masked, random_digest()).context != plain.context);
  CHECK(toggle_mask(masked, secret) == plain);
}

}  // namespace skelcast::core
