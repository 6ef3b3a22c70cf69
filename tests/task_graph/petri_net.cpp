// Petri nets against closed forms, and a real task farm.
#include <fmt/format.h>
#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "estimator/model.hpp"
#include "estimator/petri/contention.hpp"
#include "skeleton/format.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"
#include "tests/task_graph/programs.hpp"

namespace skelcast::test::petri_net {

namespace petri = estimator::petri;
using core::Seconds;

/// 10,000 tasks, traced with two workers on one node.
skeleton::Skeleton farm(double task, double service, double variation) {
  skeleton::Skeleton made =
      repeated(3, 1, 5000 * (task + service), [](skeleton::Rank) -> Operations { return {computing(1)}; });
  made.layout = {{"n0"}, {0, 0, 0}};
  made.farm = {.tasks = 10'000, .task = {Seconds{task}, variation}, .service = {Seconds{service}, variation}};
  return made;
}

petri::Net net_with(const skeleton::Skeleton& skeleton, std::uint32_t workers) {
  return petri::net_of(skeleton, {{{workers + 1}}});
}

double seconds_on(const skeleton::Skeleton& skeleton, const estimator::GraphTarget& target) {
  return std::get<core::RuntimeDistribution>(estimator::predict_from_model(skeleton, instant_links(), target))
      .median.count();
}

TEST_CASE("the net of a farm with exponential times is the machine-repairman queue") {
  CHECK(rc::check([] {
    const auto workers = *rc::gen::inRange(1U, 60U);
    const double service = *rc::gen::inRange(1, 500) / 1000.0;
    double term = 1;
    double sum = 1;
    for (std::uint32_t down = 0; down < workers; ++down) sum += term *= (workers - down) * service;
    RC_ASSERT(petri::solve(net_with(farm(1, service, 1), workers)).value() ==
              Approx((1 - 1 / sum) / service).epsilon(1e-9));
  }));
}

TEST_CASE(
    "a net that is small is solved, one that is large or nearly constant is simulated, and the two agree") {
  const petri::Net small = net_with(farm(1, 0.2, GENERATE(1.0, 0.5)), 4);
  CHECK(petri::simulate(small) == Approx(petri::solve(small).value()).epsilon(0.015));
  CHECK_FALSE(petri::solve(net_with(farm(1, 0.001, 1), 2000)));
  CHECK_FALSE(petri::solve(net_with(farm(1, 0.1, 0), 4)));
}

TEST_CASE("a farm with constant times speeds up until its master is always busy") {
  const auto [ranks, seconds] =
      GENERATE(table<std::uint32_t, double>({{2, 10'000}, {6, 2000}, {11, 1000}, {1001, 1000}}));
  CHECK(seconds_on(farm(0.9, 0.1, 0), {instant_links(), ranks, 1}) == Approx(seconds).epsilon(0.01));
}

TEST_CASE("on uneven nodes a farm goes at the sum of its workers' speeds") {
  CHECK(seconds_on(farm(1, 0.001, 0),
                   {.rates = instant_links(), .ranks = 3, .nodes = 3, .speeds = {1, 1, 3}}) ==
        Approx(2500).epsilon(0.01));
}

TEST_CASE("a master's link limits a farm on several nodes") {
  skeleton::Skeleton heavy = farm(1, 0.001, 0.5);
  heavy.farm->bytes = 1e6;
  core::NodeRates rates = instant_links();
  rates.between_nodes.bytes_per_second = 1e7;
  CHECK(seconds_on(heavy, {rates, 100, 100}) == Approx(1000).epsilon(0.03));
}

TEST_CASE("ranks that share only a file system gain less than their number, within a wide interval") {
  skeleton::Skeleton writing = repeated(2, 100, 100, [](skeleton::Rank) -> Operations {
    return {computing(0.7), skeleton::FileAccess{}};
  });
  writing.pattern.kind = skeleton::PatternKind::independent;
  writing.totals = {.compute_time = std::chrono::seconds{140}, .io_time = std::chrono::seconds{60}};
  const auto runtime = std::get<core::RuntimeDistribution>(
      estimator::predict_from_model(writing, instant_links(), {instant_links(), 16}));
  CHECK(runtime.low().count() < 15);
  CHECK(runtime.high().count() > 50);
}

TEST_CASE("a real farm of three ranks is told from a chain, predicted at other sizes, and written as PNML") {
  const TemporaryDirectory directory;
  const std::string file = shell_word((directory / "farm.skel").string());
  output_of(fmt::format("skelcast record -o {} -- {} {} sleepers 0.05", file, mpirun(3),
                        shell_word(built_path("bench/programs/skelcast-shapes").string())));
  const skeleton::Skeleton recorded = skeleton::read_skeleton(directory / "farm.skel");
  CHECK(recorded.pattern.kind == skeleton::PatternKind::master_workers);
  CHECK(recorded.farm.value().tasks == 50);

  const auto answer = nlohmann::json::parse(output_of("skelcast predict --json --ranks 2 " + file));
  CHECK(answer.at("source") == "model");
  CHECK(answer.at("model") == "petri_net");
  CHECK(answer.at("predicted_seconds") > answer.at("recorded_seconds"));
  CHECK(run("skelcast predict --ranks 1 " + file).status == 1);
  CHECK(output_of("skelcast show --pnml " + file +
                  " | python3 -c 'import sys, xml.etree.ElementTree as xml; "
                  "print(len(xml.parse(sys.stdin).findall(\".//{*}place\")))'") == "4\n");
}

}  // namespace skelcast::test::petri_net
