#include "bench/accuracy/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <set>

namespace skelcast::accuracy {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// One program in one environment.
struct Cell {
  const Workload* workload = nullptr;
  std::string environment;
  std::vector<double> recordings;
  std::vector<double> runs;
  std::vector<Measurement> predictions;
  std::vector<double> corrections;
  double speed_factor = 1;

  [[nodiscard]] double actual() const { return median(runs); }

  [[nodiscard]] double median_of(double Measurement::*field) const {
    std::vector<double> values;
    values.reserve(predictions.size());
    for (const Measurement& prediction : predictions) values.push_back(prediction.*field);
    return median(values);
  }

  [[nodiscard]] double error() const { return median_of(&Measurement::seconds) / actual() - 1; }
  [[nodiscard]] double factor_error() const { return speed_factor * median(recordings) / actual() - 1; }
  [[nodiscard]] double probe_share() const { return median_of(&Measurement::probe) / actual(); }

  /// The error of taking one real run as the prediction of the next.
  [[nodiscard]] std::optional<double> own_noise() const {
    std::vector<double> errors;
    for (std::size_t run = 1; run < runs.size(); ++run)
      errors.push_back(std::abs(runs[run - 1] / runs[run] - 1));
    return errors.empty() ? std::nullopt : std::optional(mean(errors));
  }
};

std::set<std::string> environments_of(const auto& rows) {
  std::set<std::string> environments;
  for (const auto& row : rows) environments.insert(row.environment);
  return environments;
}

std::vector<Cell> gather_cells(std::span<const Workload> workloads,
                               std::span<const Measurement> measurements) {
  std::vector<Cell> cells;
  const std::set<std::string> environments = environments_of(measurements);
  for (const Workload& workload : workloads) {
    for (const std::string& environment : environments) {
      Cell cell{&workload, environment};
      for (const Measurement& measurement : measurements) {
        if (measurement.program != workload.name) continue;
        if (measurement.what == "recording" &&
            measurement.environment == (environment.starts_with(kFromModel) ? environment : "same"))
          cell.recordings.push_back(measurement.seconds);
        if (measurement.environment != environment) continue;
        if (measurement.what == "correction") cell.corrections.push_back(measurement.seconds);
        if (measurement.what == "run") cell.runs.push_back(measurement.seconds);
        if (measurement.what == "prediction") cell.predictions.push_back(measurement);
      }
      if (!cell.runs.empty() && !cell.predictions.empty()) cells.push_back(cell);
    }
  }
  return cells;
}

/// The baseline scales every program alike, by the median of their real slowdowns: a factor that only
/// hindsight could choose.
void choose_speed_factors(std::vector<Cell>& cells) {
  std::map<std::string, std::vector<double>> slowdowns;
  for (const Cell& cell : cells)
    slowdowns[cell.environment].push_back(cell.actual() / median(cell.recordings));
  for (Cell& cell : cells)
    cell.speed_factor = cell.environment == "same" ? 1 : median(slowdowns[cell.environment]);
}

std::string percent(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "-";
}

void print_cells(const std::vector<Cell>& cells) {
  fmt::print(
      "| Program | Environment | Runs | Real s | Predicted s | Error | Own noise | One factor | Probe |\n"
      "| --- | --- | --: | --: | --: | --: | --: | --: | --: |\n");
  for (const Cell& cell : cells) {
    fmt::print("| {} | {} | {} | {:.2f} | {:.2f} | {:+.1f}% | {} | {:+.0f}% | {} |\n", cell.workload->name,
               cell.environment, cell.runs.size(), cell.actual(), cell.median_of(&Measurement::seconds),
               100 * cell.error(), percent(cell.own_noise()), 100 * cell.factor_error(),
               percent(cell.probe_share()));
  }
}

void print_group(std::string_view title, const std::vector<Cell>& cells,
                 const std::function<bool(const Cell&)>& holds) {
  std::vector<double> errors;
  std::vector<double> signed_errors;
  std::vector<double> factor_errors;
  std::vector<double> noises;
  for (const Cell& cell : cells) {
    if (!holds(cell)) continue;
    errors.push_back(std::abs(cell.error()));
    signed_errors.push_back(cell.error());
    factor_errors.push_back(std::abs(cell.factor_error()));
    if (const auto noise = cell.own_noise()) noises.push_back(*noise);
  }
  if (errors.empty()) return;
  fmt::print("| {} | {} | {} | {} | {:+.1f}% | {} | {} / {} |\n", title, errors.size(), percent(mean(errors)),
             percent(std::ranges::max(errors)), 100 * mean(signed_errors),
             noises.empty() ? "-" : percent(mean(noises)), percent(mean(factor_errors)),
             percent(std::ranges::max(factor_errors)));
}

void print_groups(const std::vector<Cell>& cells) {
  fmt::print(
      "| Group | Cases | Mean error | Worst | Bias | Own noise | One factor, mean / worst |\n"
      "| --- | --: | --: | --: | --: | --: | --: |\n");
  const auto on_link = [](const Cell& cell) { return cell.environment.ends_with("bit"); };
  const auto is = [](const Cell& cell, Kind kind) { return cell.workload->kind == kind; };
  print_group("Steady: clock-timed, or mostly waiting for a limited link", cells, [&](const Cell& cell) {
    if (is(cell, Kind::steady)) return on_link(cell) || cell.environment == "same";
    return on_link(cell) && cell.actual() > 3 * median(cell.recordings);
  });
  for (const auto& [noun, kind] : {std::pair{"Applications", Kind::application}, {"Shapes", Kind::shape}}) {
    const Kind wanted = kind;
    print_group(fmt::format("{}, same environment", noun), cells,
                [&](const Cell& cell) { return is(cell, wanted) && cell.environment == "same"; });
    print_group(fmt::format("{}, 1 Gbit/s and 300 Mbit/s", noun), cells,
                [&](const Cell& cell) { return is(cell, wanted) && on_link(cell); });
  }
  print_group("Without MPI, same environment", cells,
              [&](const Cell& cell) { return is(cell, Kind::serial) && cell.environment == "same"; });
  for (const std::string& environment : environments_of(cells)) {
    if (!is_other_cpu(environment)) continue;
    const auto is_there = [&](const Cell& cell) { return cell.environment == environment; };
    print_group(environment, cells, is_there);
    print_group(environment + ", programs that did not shape the method", cells,
                [&](const Cell& cell) { return is_there(cell) && !cell.workload->shaped_the_method; });
  }
  for (const std::string environment : {"quota", "cpu-hog", "memory-hog", "two-hogs", "write-throttle"}) {
    // A program that watches the clock does less work when it is slowed, which no skeleton can know.
    print_group(environment, cells,
                [&](const Cell& cell) { return cell.environment == environment && !is(cell, Kind::steady); });
  }
}

void print_other_cpus(const std::vector<Cell>& cells, std::span<const Measurement> measurements) {
  for (const std::string& environment : environments_of(cells)) {
    if (!is_other_cpu(environment)) continue;
    std::vector<double> held;
    std::vector<double> corrected;
    std::size_t predictions = 0;
    for (const Cell& cell : cells) {
      if (cell.environment != environment) continue;
      if (!cell.corrections.empty())
        corrected.push_back(std::abs(median(cell.corrections) / cell.actual() - 1));
      predictions += cell.predictions.size();
      for (const Measurement& prediction : cell.predictions) {
        for (const double run : cell.runs)
          held.push_back(run >= prediction.low && run <= prediction.high ? 1 : 0);
      }
    }
    const auto abstentions = std::ranges::count_if(measurements, [&](const Measurement& each) {
      return each.environment == environment && each.what == "abstention";
    });
    if (held.empty()) continue;
    fmt::print(
        "{}: the interval held {} of the runs, with {} predictions and {} abstentions. After a real run of "
        "another input, the mean error was {}.\n",
        environment, percent(mean(held)), predictions, abstentions,
        corrected.empty() ? "not measured" : percent(mean(corrected)));
  }
}

void print_intervals_and_costs(const std::vector<Cell>& cells, std::span<const Measurement> measurements) {
  std::vector<double> held;
  std::vector<double> half_widths;
  std::vector<double> shares;
  for (const Cell& cell : cells) {
    if (cell.workload->kind != Kind::long_run) shares.push_back(cell.probe_share());
    for (const Measurement& prediction : cell.predictions) {
      half_widths.push_back((prediction.high - prediction.low) / 2 / prediction.seconds);
      for (const double run : cell.runs)
        held.push_back(run >= prediction.low && run <= prediction.high ? 1 : 0);
    }
  }
  fmt::print(
      "The 90% interval held {} of {} pairs of a prediction and a real run; its median half-width was {}.\n",
      percent(mean(held)), held.size(), percent(median(half_widths)));
  fmt::print("Abstentions: {}.\n", std::ranges::count_if(measurements, [](const Measurement& each) {
               return each.what == "abstention" && !is_other_cpu(each.environment);
             }));
  if (shares.empty()) return;
  fmt::print(
      "A probe of a short run cost {} of it in the median and {} at most; {} of {} cases passed a quarter.\n",
      percent(median(shares)), percent(std::ranges::max(shares)),
      std::ranges::count_if(shares, [](double share) { return share > 0.25; }), shares.size());
}

/// What the simulator's modelled classes draw from: one prediction against one real run.
void print_error_quantiles(const std::vector<Cell>& cells) {
  constexpr std::size_t kQuantiles = 20;
  std::vector<double> ratios;
  for (const Cell& cell : cells) {
    for (const Measurement& prediction : cell.predictions) {
      for (const double run : cell.runs) ratios.push_back(prediction.seconds / run);
    }
  }
  std::ranges::sort(ratios);
  std::vector<double> quantiles(kQuantiles);
  for (std::size_t index = 0; index < kQuantiles; ++index)
    quantiles[index] = ratios[(2 * index + 1) * ratios.size() / (2 * kQuantiles)];
  fmt::print("Predicted over real, at the middle of each twentieth: {:.3f}.\n", fmt::join(quantiles, ", "));
}

}  // namespace

void print_report(std::span<const Workload> workloads, std::span<const Measurement> measurements) {
  std::vector<Cell> cells = gather_cells(workloads, measurements);
  if (cells.empty()) return fmt::print("Nothing has been measured.\n");
  choose_speed_factors(cells);
  print_groups(cells);
  fmt::print("\n");
  print_other_cpus(cells, measurements);
  std::vector<Cell> same_cpu = cells;
  std::erase_if(same_cpu, [](const Cell& cell) { return is_other_cpu(cell.environment); });
  if (!same_cpu.empty()) {
    print_intervals_and_costs(same_cpu, measurements);
    print_error_quantiles(same_cpu);
  }
  fmt::print("\n");
  print_cells(cells);
}

}  // namespace skelcast::accuracy
