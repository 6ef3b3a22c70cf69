// Runs that are made to order, placed in their models.
#include "estimator/progress.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <functional>

#include "skeleton/markers.hpp"

namespace skelcast::test::progress {

constexpr core::Marker kReductions = 1;
constexpr core::Marker kSends = 14;

/// 100 s of work: 40 with few reductions, 20 with none, and 40 with many. `pace` and `cpu` are by the work
/// done.
trace::Course course(double until, const std::function<double(double)>& pace,
                     const std::function<double(double)>& cpu) {
  constexpr double kStep = 0.5;
  const auto nanoseconds = [](double time) {
    return std::chrono::round<std::chrono::nanoseconds>(core::Seconds{time});
  };
  trace::Course made;
  for (double work = 0, time = 0, used = 0; work < until;) {
    time += kStep / pace(work);
    used += kStep / pace(work) * cpu(work);
    work += kStep;
    const double reductions = 10 * std::min(work, 40.0) + 500 * std::max(work - 60, 0.0);
    trace::extend(
        made,
        {nanoseconds(time), nanoseconds(used), {{kReductions, static_cast<std::uint64_t>(reductions)}}});
  }
  return made;
}

double even(double /*work*/) { return 1; }
const trace::Course kModel = course(100, even, even);

TEST_CASE("the end is within a tenth of the run in every phase of an uneven run, on a CPU of any speed") {
  CHECK(rc::check([] {
    const double done = *rc::gen::inRange(25, 99);
    const double speed = *rc::gen::inRange(30, 300) / 100.0;
    const auto found = estimator::locate(kModel, course(
                                                     done, [=](double) { return speed; }, even))
                           .value();
    RC_ASSERT(std::abs(found.remaining.count() * speed - (100 - done)) < 10);
    RC_ASSERT(found.fits);
  }));
}

TEST_CASE("a node that slows down in mid-run is followed, whether it withholds the CPU or not") {
  const bool withholds = GENERATE(true, false);
  const auto halved = [](double work) { return work < 70 ? 1 : 0.5; };
  const auto found =
      estimator::locate(kModel, course(80, halved, [&](double work) { return withholds ? halved(work) : 1; }))
          .value();
  CHECK(90 + found.remaining.count() == Approx(130).epsilon(0.05));
  CHECK(found.done == Approx(0.8).margin(0.01));
  CHECK(found.cpu_share == Approx(withholds ? 0.5 : 1).margin(0.05));
}

TEST_CASE("without markers a run is placed by its CPU time and the speed expected of its class") {
  trace::Course run = course(
      50, [](double) { return 0.5; }, even);
  for (trace::Milestone& milestone : run) milestone.counts.clear();
  CHECK(estimator::locate(kModel, run, {2, 2}).value().remaining.count() == Approx(100).margin(1));
}

TEST_CASE("without markers the sampled code keeps a run within its phase") {
  const double speed = GENERATE(0.6, 1.5);
  const auto with_code_alone = [](trace::Course made) {
    trace::Milestone last;
    for (std::size_t step = 0; step < made.size(); ++step) {
      made[step].counts.clear();
      made[step].code = last.code;
      const auto samples =
          static_cast<std::uint32_t>((made[step].cpu_time - last.cpu_time) / std::chrono::milliseconds{10});
      made[step].code.front() += samples;
      made[step].code.at(1 + step / 30) += samples;
      last = made[step];
    }
    return made;
  };
  const trace::Course model = with_code_alone(kModel);
  const auto pace = [&](double work) { return work < 30 ? 1 : speed; };
  const auto found = estimator::locate(model, with_code_alone(course(78, pace, even))).value();
  CHECK(found.done == Approx(0.78).margin(0.03));
  CHECK(found.remaining.count() == Approx(22 / speed).margin(0.1 * (30 + 70 / speed)));
}

TEST_CASE("a marker whose count varies from run to run does not mislead") {
  trace::Course model = kModel;
  trace::Course run = course(50, even, even);
  for (std::size_t index = 0; index < model.size(); ++index) model[index].counts[kSends] = 100 * index;
  for (std::size_t index = 0; index < run.size(); ++index) run[index].counts[kSends] = 170 * index;
  CHECK(estimator::locate(model, run).value().done == Approx(0.5).margin(0.03));
}

TEST_CASE("nothing is said at first, and a run that goes on past its model no longer fits") {
  CHECK_FALSE(estimator::locate(kModel, course(3, even, even)));
  CHECK_FALSE(estimator::locate({}, kModel));
  CHECK(estimator::locate(kModel, course(105, even, even)).value().fits);
  CHECK_FALSE(estimator::locate(kModel, course(125, even, even)).value().fits);
  CHECK(estimator::locate(kModel, course(140, even, even)).value().remaining.count() == Approx(40).margin(2));
}

TEST_CASE("a model keeps the markers of its loops, and none that only its start has") {
  trace::Course traced = kModel;
  for (trace::Milestone& milestone : traced) milestone.counts[kSends] = 7;
  CHECK(skeleton::markers_of(skeleton::with_telling_markers(traced)) == core::bit_of(kReductions));
}

}  // namespace skelcast::test::progress
