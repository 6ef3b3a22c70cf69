// Draws each program's speed on each class, and each probe's error.
#include "simulator/class_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <unordered_map>

namespace skelcast::simulator {
namespace {

/// Predicted over real time, at the middle of each twentieth, as `scripts/bench accuracy` prints them.
constexpr std::array kMeasuredErrors{0.855, 0.895, 0.934, 0.954, 0.975, 0.986, 0.994, 1.002, 1.007, 1.016,
                                     1.024, 1.033, 1.041, 1.050, 1.060, 1.075, 1.091, 1.118, 1.161, 1.255};

struct ModelledProgram {
  std::vector<double> slowdowns;
  bool has_skeleton = false;
};

void overlay_periods(std::vector<LoggedJob>& jobs, std::uint32_t periods) {
  const core::Instant first = jobs.front().submitted;
  const Duration period = (jobs.back().submitted - first) / periods + Duration{1};
  for (LoggedJob& job : jobs) {
    const auto number = static_cast<std::uint32_t>((job.submitted - first) / period);
    job.submitted -= number * period;
    job.user = job.user * periods + number;
  }
  std::ranges::stable_sort(jobs, {}, &LoggedJob::submitted);
}

ModelledProgram draw_program(const ClassModel& model, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  ModelledProgram program{.has_skeleton = std::bernoulli_distribution(model.probed_share)(random)};
  for (std::uint32_t index = 0; index < model.classes; ++index) {
    program.slowdowns.push_back(std::exp(model.speed_spread * normal(random)));
  }
  const double mean = std::reduce(program.slowdowns.begin(), program.slowdowns.end()) / model.classes;
  for (double& slowdown : program.slowdowns) slowdown /= mean;
  return program;
}

double draw_probe_error(const ClassModel& model, std::mt19937_64& random) {
  if (model.probe_error) return std::exp(*model.probe_error * std::normal_distribution<double>()(random));
  return kMeasuredErrors[std::uniform_int_distribution<std::size_t>(0, kMeasuredErrors.size() - 1)(random)];
}

double sigma_of_measured_errors() {
  double squares = 0;
  for (const double error : kMeasuredErrors) squares += std::pow(std::log(error), 2);
  return std::sqrt(squares / kMeasuredErrors.size());
}

Duration scaled(Duration time, double factor) { return std::chrono::ceil<Duration>(time * factor); }

}  // namespace

Workload with_modelled_classes(Workload workload, const ClassModel& model) {
  overlay_periods(workload.jobs, model.classes);
  workload.classes = model.classes;
  std::mt19937_64 random(model.seed);
  const double sigma = model.probe_error.value_or(sigma_of_measured_errors());
  std::uniform_real_distribution<double> uniform;
  std::unordered_map<core::Digest, ModelledProgram> programs;

  for (LoggedJob& job : workload.jobs) {
    const auto [entry, is_first] = programs.try_emplace(job.name.with(job.user).with(job.processors));
    if (is_first) entry->second = draw_program(model, random);
    const ModelledProgram& program = entry->second;

    core::Seconds whole_run = job.elapsed;
    if (job.ending != core::Ending::completed) whole_run += (job.time_limit - job.elapsed) * uniform(random);
    for (const double slowdown : program.slowdowns) {
      ModelledRun& run =
          workload.modelled.emplace_back(ModelledRun{.elapsed = scaled(job.elapsed, slowdown)});
      const double error = draw_probe_error(model, random);
      if (is_first || !program.has_skeleton) continue;
      run.probe = core::RuntimeDistribution{whole_run * slowdown * error, sigma, sigma};
    }
    job.time_limit = scaled(job.time_limit, std::ranges::max(program.slowdowns));
  }
  return workload;
}

}  // namespace skelcast::simulator
