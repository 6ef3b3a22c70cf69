#include <rapidcheck.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>

#include "tests/scaling/measuring.hpp"

namespace skelcast::scaling {
namespace {

const std::vector<double> kDoublings = {2, 4, 8, 16, 32, 64};

double linear_law(double x, double /*y*/) { return 5 + 3 * x; }

template <class Answer>
std::string refusal_of(const std::variant<Answer, Refusal>& outcome) {
  return std::holds_alternative<Refusal>(outcome) ? std::get<Refusal>(outcome).reason : "no refusal";
}

}  // namespace

TEST_CASE("exact data gives back its polynomial, logarithmic or 1/p law") {
  const auto [law, text] = GENERATE(table<Law, std::string>({
      {[](double x, double) { return 3 + 0.5 * x * x; }, "3 + 0.5 * x^2"},
      {[](double x, double) { return 4 + 960 / x; }, "4 + 960 * x^-1"},
      {[](double x, double) { return 2 * x * std::log2(x); }, "2 * x * log2(x)"},
      {[](double x, double) { return 1 + 500 / x + 2 * std::log2(x); }, "1 + 500 * x^-1 + 2 * log2(x)"},
      {[](double x, double) { return 7 + std::pow(x, 1.5); }, "7 + 1 * x^(3/2)"},
  }));
  CHECK(accepted(fit(measured(law, kDoublings), {.quick = GENERATE(false, true)})).text() == text);
}

TEST_CASE("exponential growth is fitted with its rate") {
  const Law law = [](double x, double) { return 3 + std::exp2(x / 2); };
  const Model model = accepted(fit(measured(law, {2, 4, 6, 8, 10, 12, 14})));
  CHECK(estimate_at(model, {20}).predicted == Approx(law(20, 0)).epsilon(0.01));
}

TEST_CASE("two parameters are predicted at twice their range from noisy runs") {
  const Law law = GENERATE(
      as<Law>{}, [](double x, double y) { return 2 + 0.1 * x * y; },
      [](double x, double y) { return 10 * y / x + 3 * std::log2(x); },
      [](double x, double y) { return 20 + x + 0.05 * y * y; });
  const Model model =
      accepted(fit(measured(law, kDoublings, {10, 20, 40, 80}, 0.02, 3), {.quick = GENERATE(false, true)}));
  INFO(model.text());
  const Estimate estimate = estimate_at(model, {128, 160});
  CHECK(estimate.predicted == Approx(law(128, 160)).epsilon(0.05));
  CHECK(estimate.low < law(128, 160));
  CHECK(estimate.high > law(128, 160));
  CHECK(estimate.high / estimate.low < 1.4);
}

TEST_CASE("a kernel method wins where no curve fits") {
  const Law cache_cliff = [](double x, double) { return x * (2 + std::tanh(2 * std::log2(x / 30))); };
  std::vector<double> sizes(24);
  for (int i = 0; i < std::ssize(sizes); ++i) sizes[i] = 4 * std::exp2(i / 4.0);
  const Model model = accepted(fit(measured(cache_cliff, sizes, {}, 0.005)));
  CHECK(model.trials().size() == 3);
  CHECK(model.chosen().method != Method::least_squares);
  CHECK(estimate_at(model, {35}).predicted == Approx(cache_cliff(35, 0)).epsilon(0.03));
}

TEST_CASE("each method interpolates, and is less sure far from the measurements") {
  const Method method = GENERATE(Method::least_squares, Method::gaussian_process, Method::support_vector);
  const Model model = accepted(fit(measured(linear_law, kDoublings, {}, 0.01, 3), {.method = method}));
  CHECK(model.chosen().method == method);
  const Estimate near = estimate_at(model, {24});
  const Estimate far = estimate_at(model, {1000});
  CHECK(near.predicted == Approx(linear_law(24, 0)).epsilon(0.04));
  CHECK(far.high / far.low > 1.1 * near.high / near.low);
}

TEST_CASE("composing the parts finds a cost that the total hides") {
  const auto compute = [](double x) { return 4000 / x; };
  const auto communication = [](double x) { return 0.0005 * x * x; };
  const Law total = [&](double x, double) { return 3 + 1.1 * (compute(x) + communication(x)); };
  Measurements measurements = measured(total, kDoublings, {}, 0.01);
  for (Measurement& run : measurements.runs) {
    const double noise = run.value / total(run.at[0], 0);
    run.parts = {
        core::Seconds{noise * compute(run.at[0])}, core::Seconds{noise * communication(run.at[0])}, {}};
  }
  const Model model = accepted(fit(measurements));
  INFO(model.text());
  CHECK(model.chosen().method == Method::composed);
  CHECK(estimate_at(model, {512}).predicted == Approx(total(512, 0)).epsilon(0.1));
  const Model of_totals = accepted(fit(measurements, {.method = Method::least_squares}));
  CHECK(estimate_at(of_totals, {512}).predicted != Approx(total(512, 0)).epsilon(0.3));
}

TEST_CASE("the 90% interval holds most new runs without being vacuous") {
  constexpr unsigned kTrials = 100;
  constexpr double kNoise = 0.05;
  unsigned held = 0;
  for (unsigned seed = 0; seed < kTrials; ++seed) {
    const Model model = accepted(fit(measured(linear_law, kDoublings, {}, kNoise, 1, seed), {.quick = true}));
    const Estimate estimate = estimate_at(model, {128});
    const double run = measured(linear_law, {128}, {}, kNoise, 1, seed + kTrials).runs[0].value;
    held += estimate.low <= run && run <= estimate.high ? 1 : 0;
  }
  CHECK(held >= 82);
  CHECK(held < kTrials);
}

TEST_CASE("too few points, constant data, NaN and noise are refused with the reason") {
  using Catch::Contains;
  CHECK_THAT(refusal_of(fit({})), Contains("no measurements"));
  CHECK_THAT(refusal_of(fit(measured(linear_law, {1, 2, 4}, {}, 0.01, 9))), Contains("too few points: 3"));
  CHECK_THAT(refusal_of(fit(measured([](double, double) { return 7; }, kDoublings))), Contains("constant"));
  CHECK_THAT(refusal_of(fit(measured([](double x, double) { return x == 8 ? NAN : x; }, kDoublings))),
             Contains("run 3"));
  CHECK_THAT(refusal_of(fit(measured([](double x, double) { return 9 - x; }, kDoublings))),
             Contains("run 4"));
  const Law erratic = [](double x, double) { return std::exp(4 * std::sin(x * x)); };
  CHECK_THAT(refusal_of(fit(measured(erratic, {1, 2, 3, 4, 5, 6, 7, 8}))), Contains("no model predicts"));
}

TEST_CASE("a model refuses what its measurements cannot tell") {
  const Model model = accepted(fit(measured(linear_law, kDoublings, {5})));
  CHECK(estimate_at(model, {100, 5}).predicted == Approx(305));
  CHECK_THAT(refusal_of(model.predict(std::array{100.0, 6.0})), Catch::Contains("y was 5 in every run"));
  CHECK_THAT(refusal_of(model.predict(std::array{1e6, 5.0})), Catch::Contains("beyond"));
  CHECK_THAT(refusal_of(model.predict(std::array{-1.0, 5.0})), Catch::Contains("x=-1"));
}

TEST_CASE("parameters that always moved together give a wide interval where they part") {
  Measurements measurements = measured(linear_law, kDoublings, {}, 0.01);
  measurements.parameters.emplace_back("y");
  for (Measurement& run : measurements.runs) run.at.push_back(run.at[0]);
  const Estimate estimate = estimate_at(accepted(fit(measurements)), {64, 8});
  CHECK(estimate.high / estimate.low > 4);
}

TEST_CASE("an outlier is set aside, refused or covered, wherever it falls") {
  const std::size_t index = GENERATE(range<std::size_t>(0, 6));
  const double factor = GENERATE(0.1, 0.5, 2.0, 10.0);
  Measurements measurements = measured(linear_law, kDoublings, {}, 0.01);
  measurements.runs[index].value *= factor;
  const auto outcome = fit(measurements);
  if (index > 0 && index < 5) REQUIRE(accepted(outcome).notes().size() == 1);
  if (const auto* model = std::get_if<Model>(&outcome)) {
    INFO(model->text() << " with run " << index << " times " << factor);
    const auto answer = model->predict(std::array{128.0});
    const auto* estimate = std::get_if<Estimate>(&answer);
    CHECK((estimate == nullptr ||
           (estimate->low < linear_law(128, 0) && linear_law(128, 0) < estimate->high) ||
           estimate->high > 2 * estimate->low));
  }
}

TEST_CASE("one stalled repeat does not move the model") {
  Measurements measurements = measured(linear_law, kDoublings, {}, 0.01, 3);
  measurements.runs.back().value *= 5;
  CHECK(estimate_at(accepted(fit(measurements)), {128}).predicted ==
        Approx(linear_law(128, 0)).epsilon(0.03));
}

TEST_CASE("neither the order of the runs nor their unit changes a prediction") {
  CHECK(rc::check([](unsigned seed) {
    Measurements measurements = measured(linear_law, kDoublings, {}, 0.03, 1, seed);
    const FitOptions options{.quick = true, .method = Method::least_squares};
    const Estimate seconds = estimate_at(accepted(fit(measurements, options)), {100});
    std::ranges::shuffle(measurements.runs, std::mt19937(seed));
    for (Measurement& run : measurements.runs) run.value *= 1024;
    const Estimate scaled = estimate_at(accepted(fit(measurements, options)), {100});
    RC_ASSERT(scaled.predicted == Approx(1024 * seconds.predicted));
    RC_ASSERT(scaled.low < scaled.predicted && scaled.predicted < scaled.high);
  }));
}

}  // namespace skelcast::scaling
