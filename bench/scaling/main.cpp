// scripts/bench scaling [known|synthetic|speed|lammps]: scaling models and recognition, as Markdown tables.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>

#include "bench/scaling/sections.hpp"
#include "scaling/power_law.hpp"

namespace skelcast::bench {

double median(std::vector<double> values) {
  if (values.empty()) return NAN;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::optional<scaling::Estimate> fit_and_predict(const scaling::Measurements& measurements,
                                                 const std::vector<double>& at,
                                                 const scaling::FitOptions& options) {
  const auto outcome = scaling::fit(measurements, options);
  const auto* model = std::get_if<scaling::Model>(&outcome);
  if (model == nullptr) return std::nullopt;
  const auto answer = model->predict(at);
  const auto* estimate = std::get_if<scaling::Estimate>(&answer);
  return estimate != nullptr ? std::optional(*estimate) : std::nullopt;
}

double power_law_at(const scaling::Measurements& measurements, const std::vector<double>& at) {
  std::vector<std::size_t> all(at.size());
  std::iota(all.begin(), all.end(), 0);
  scaling::Coordinates where{};
  std::ranges::copy(at, where.begin());
  return std::exp(scaling::PowerLaw(scaling::sample_of(measurements, all)).log_value(where));
}

}  // namespace skelcast::bench

int main(int argc, char** argv) {
  namespace bench = skelcast::bench;
  const std::string_view wanted = argc > 1 ? argv[1] : "";
  bool found = false;
  for (const auto& [name, print] : {std::pair{"known", &bench::print_known_answers},
                                    {"synthetic", &bench::print_synthetic_laws},
                                    {"speed", &bench::print_speed},
                                    {"lammps", &bench::print_lammps}}) {
    if (!wanted.empty() && wanted != name) continue;
    found = true;
    print();
  }
  if (!found) fmt::print(stderr, "usage: scripts/bench scaling [known|synthetic|speed|lammps]\n");
  return found ? 0 : 2;
}
