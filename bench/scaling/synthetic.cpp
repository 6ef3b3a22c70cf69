// Known laws with seeded noise, predicted at twice the largest size: the error of each method, and how often
// the interval holds a new run.
#include <fmt/format.h>

#include <cmath>

#include "bench/scaling/sections.hpp"
#include "tests/scaling/measuring.hpp"

namespace skelcast::bench {
namespace {

constexpr unsigned kSeeds = 40;
constexpr double kRunNoise = 0.05;

struct NamedLaw {
  const char* name;
  scaling::Law law;
  bool two_parameters = false;
};

void print_law(const NamedLaw& named) {
  using enum scaling::Method;
  const std::vector<double> xs = {2, 4, 8, 16, 32, 64};
  const std::vector<double> ys = named.two_parameters ? std::vector{10.0, 20.0, 40.0} : std::vector<double>{};
  const std::vector<double> at = named.two_parameters ? std::vector{128.0, 80.0} : std::vector{128.0};
  const double truth = named.law(at.front(), at.back());
  const std::array<scaling::FitOptions, 4> variants = {
      {{}, {.quick = true}, {.method = gaussian_process}, {.method = support_vector}}};

  std::array<std::vector<double>, variants.size() + 1> errors;
  std::vector<double> widths;
  unsigned held = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    const scaling::Measurements measurements = scaling::measured(named.law, xs, ys, kRunNoise, 1, seed);
    const double new_run =
        scaling::measured(named.law, {at.front()}, {at.back()}, kRunNoise, 1, seed + kSeeds).runs[0].value;
    errors.back().push_back(std::abs(power_law_at(measurements, at) / truth - 1));
    for (std::size_t i = 0; i < variants.size(); ++i) {
      const std::optional<scaling::Estimate> estimate = fit_and_predict(measurements, at, variants[i]);
      if (!estimate) continue;
      errors[i].push_back(std::abs(estimate->predicted / truth - 1));
      if (i > 0) continue;
      held += estimate->low <= new_run && new_run <= estimate->high ? 1 : 0;
      widths.push_back(estimate->high / estimate->low);
    }
  }
  fmt::print("| {} |", named.name);
  for (const std::vector<double>& each : errors) fmt::print(" {:.1f}% |", 100 * median(each));
  fmt::print(" {} of {} | {:.2f} |\n", held, widths.size(), median(widths));
}

}  // namespace

void print_synthetic_laws() {
  fmt::print(
      "\n| Law | fit | Quick fit | Gaussian process | SVR | Power law | Interval held | high / low |\n"
      "| --- | --- | --- | --- | --- | --- | --- | --- |\n");
  for (const NamedLaw& named : std::vector<NamedLaw>{
           {"5 + 3x", [](double x, double) { return 5 + 3 * x; }},
           {"10 + x^2/10", [](double x, double) { return 10 + x * x / 10; }},
           {"3 + x log x", [](double x, double) { return 3 + x * std::log2(x); }},
           {"20 + 1000/x", [](double x, double) { return 20 + 1000 / x; }},
           {"1000/x + x/2", [](double x, double) { return 1000 / x + x / 2; }},
           {"x^0.87 (not among the curves)", [](double x, double) { return std::pow(x, 0.87); }},
           {"x, doubling past x = 24 (nor this)", [](double x, double) { return x * (x > 24 ? 2 : 1); }},
           {"2 + xy/10", [](double x, double y) { return 2 + x * y / 10; }, true},
           {"10y/x + 3 log x", [](double x, double y) { return 10 * y / x + 3 * std::log2(x); }, true},
       }) {
    print_law(named);
  }
}

}  // namespace skelcast::bench
