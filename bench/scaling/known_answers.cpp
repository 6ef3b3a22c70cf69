// Extra-P's test data, against the models that Extra-P's own tests expect for it.
#include <fmt/format.h>

#include <cmath>

#include "bench/scaling/sections.hpp"
#include "core/files.hpp"
#include "scaling/measurement_file.hpp"
#include "tests/support/places.hpp"

namespace skelcast::bench {
namespace {

using Setting = std::vector<double>;

struct KnownAnswer {
  const char* file;
  double (*model)(const Setting&);
  std::vector<Setting> targets;
};

void print_known_answer(const std::filesystem::path& folder, const KnownAnswer& known) {
  const std::string text = core::read_file(folder / known.file, scaling::kMaxMeasurementFileBytes);
  const scaling::Measurements measurements = scaling::read_measurements(text).measurements;
  const auto model = std::get<scaling::Model>(scaling::fit(measurements));
  double our_squares = 0;
  double their_squares = 0;
  for (const scaling::Measurement& run : measurements.runs) {
    our_squares += std::pow(std::get<scaling::Estimate>(model.predict(run.at)).predicted / run.value - 1, 2);
    their_squares += std::pow(known.model(run.at) / run.value - 1, 2);
  }
  const auto runs = static_cast<double>(measurements.runs.size());
  fmt::print("\n{}: `{}`. RMS error on the measured runs: {:.2f}%; Extra-P's model: {:.2f}%.\n\n", known.file,
             model.text(), 100 * std::sqrt(our_squares / runs), 100 * std::sqrt(their_squares / runs));
  fmt::print(
      "| At | Extra-P | fit | 90% interval | Difference | Power law's |\n| --- | --- | --- | --- | --- | --- "
      "|\n");
  for (const Setting& at : known.targets) {
    const auto estimate = std::get<scaling::Estimate>(model.predict(at));
    const double expected = known.model(at);
    fmt::print("| {} | {:.0f} | {:.0f} | {:.0f}-{:.0f} | {:+.1f}% | {:+.1f}% |\n", fmt::join(at, ", "),
               expected, estimate.predicted, estimate.low, estimate.high,
               100 * (estimate.predicted / expected - 1),
               100 * (power_law_at(measurements, at) / expected - 1));
  }
}

}  // namespace

void print_known_answers() {
  const auto folder = test::reference_data("scaling");
  if (!folder) return;
  print_known_answer(*folder, {"text_one_parameter_1.txt",
                               [](const Setting& at) { return -0.8898 + 0.20168 * at[0] * at[0]; },
                               {{120}}});
  const auto two_parameters = [](const Setting& at) {
    return 1.3742 +
           (6.6981 + 0.043842 * std::pow(at[0], 1.5) * std::pow(std::log2(at[0]), 2)) * std::log2(at[1]);
  };
  print_known_answer(*folder,
                     {"text_two_parameter_1.txt", two_parameters, {{60, 10}, {80, 4}, {120, 5}, {120, 10}}});
}

}  // namespace skelcast::bench
