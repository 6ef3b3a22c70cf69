#include "core/settings.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>

namespace skelcast::core {

TEST_CASE("with no settings Skelcast only watches") {
  const ParsedSettings parsed = parse_settings("");
  CHECK(parsed.settings.mode == Mode::shadow);
  CHECK(parsed.problems.empty());
}

TEST_CASE("settings are read in any letter case, among other tools' items") {
  const ParsedSettings parsed = parse_settings(
      "other=1, Skelcast_Mode = ACTIVE ,skelcast_partitions=batch:long,skelcast_max_bonus=1.5H,"
      "skelcast_promotion=no,skelcast_spool_dir=/Shared/spool\r");
  CHECK(parsed.problems.empty());
  CHECK(parsed.settings.mode == Mode::active);
  CHECK(parsed.settings.partitions == std::vector<std::string>{"batch", "long"});
  CHECK(parsed.settings.max_bonus == std::chrono::minutes{90});
  CHECK_FALSE(parsed.settings.promotion);
  CHECK(parsed.settings.spool_dir == "/Shared/spool");
}

TEST_CASE("a bad setting is reported by name, and never lets Skelcast do more than was meant") {
  const std::string item = GENERATE("skelcast_mode=fast", "skelcast_port=70000", "skelcast_state_dir=here",
                                    "skelcast_mpi=a;b", "skelcast_partition=debug", "skelcast_rpc_rate=-1",
                                    "skelcast_tracing", "skelcast_max_bonus=48");
  const ParsedSettings parsed = parse_settings(item + ",skelcast_mode=active");
  CHECK(parsed.settings.mode == Mode::off);
  REQUIRE(parsed.problems.size() == 1);
  CHECK_THAT(parsed.problems[0], Catch::Contains(item.substr(0, item.find('='))));
}

TEST_CASE("a retention without a unit is refused, and nothing expires by it") {
  const ParsedSettings parsed = parse_settings("skelcast_retention=30");
  REQUIRE(parsed.problems.size() == 1);
  CHECK_THAT(parsed.problems[0], Catch::Contains("unit"));
  CHECK(parsed.settings.retention >= Settings{}.retention);
}

TEST_CASE("a list written with commas is pointed out") {
  const ParsedSettings parsed = parse_settings("skelcast_partitions=batch,long");
  REQUIRE(parsed.problems.size() == 1);
  CHECK_THAT(parsed.problems[0], Catch::Contains("'long'") && Catch::Contains("':'"));
}

TEST_CASE("whatever is typed, the settings that result can be written out and read back") {
  const auto names = describe_settings({});
  CHECK(rc::check([&] {
    const auto value = rc::gen::oneOf(rc::gen::arbitrary<std::string>(),
                                      rc::gen::element<std::string>("7", "90m", "/a", "off", "a:b", "0.5"));
    const auto [settings, problems] = parse_settings((*rc::gen::elementOf(names)).name + "=" + *value);
    if (!problems.empty()) return;
    std::string written;
    for (const auto& setting : describe_settings(settings))
      written += setting.name + "=" + setting.value + ",";
    RC_ASSERT(parse_settings(written).settings == settings);
  }));
}

}  // namespace skelcast::core
