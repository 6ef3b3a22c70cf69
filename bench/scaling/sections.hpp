// The tables of the scaling benchmark, and what they share.
#pragma once

#include <optional>
#include <vector>

#include "scaling/scaling.hpp"

namespace skelcast::bench {

void print_known_answers();
void print_synthetic_laws();
void print_speed();
void print_lammps();

[[nodiscard]] double median(std::vector<double> values);

/// Nothing when the fit or the prediction is refused.
[[nodiscard]] std::optional<scaling::Estimate> fit_and_predict(const scaling::Measurements& measurements,
                                                               const std::vector<double>& at,
                                                               const scaling::FitOptions& options = {});

/// The baseline: a straight line on log-log paper, as people extrapolate by eye.
[[nodiscard]] double power_law_at(const scaling::Measurements& measurements, const std::vector<double>& at);

}  // namespace skelcast::bench
