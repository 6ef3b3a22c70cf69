// `skelcast fit`: a scaling model for a file of measurements, and its prediction at one point.
#include <fmt/format.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "core/files.hpp"
#include "scaling/text_lines.hpp"

namespace skelcast::cli::fit {
namespace {

using GivenText = std::shared_ptr<std::optional<std::string>>;

struct Request {
  std::shared_ptr<std::string> file;
  GivenText at;
  GivenText region;
  GivenText metric;
  GivenText parameters;
  GivenText method;
};

std::vector<std::string> comma_separated(const std::optional<std::string>& text) {
  std::vector<std::string> items;
  if (text) boost::split(items, *text, boost::is_any_of(","));
  for (std::string& item : items) boost::trim(item);
  return items;
}

std::optional<scaling::Method> method_named(const std::optional<std::string>& name) {
  if (!name) return std::nullopt;
  for (const scaling::Method method : {scaling::Method::least_squares, scaling::Method::gaussian_process,
                                       scaling::Method::support_vector, scaling::Method::composed}) {
    if (to_string(method) == *name) return method;
  }
  throw UsageError("--method is least-squares, gaussian-process, support-vector or composed");
}

std::size_t parameter_named(const std::string& name, const std::vector<std::string>& parameters) {
  auto found = std::ranges::find(parameters, name);
  if (found == parameters.end()) {
    found =
        std::ranges::find_if(parameters, [&](const std::string& each) { return boost::iequals(each, name); });
  }
  if (found != parameters.end()) return found - parameters.begin();
  throw UsageError(
      fmt::format("--at names '{}', but the parameters are {}", name, fmt::join(parameters, ", ")));
}

/// A parameter that never varied may be left out.
std::vector<double> point_given_by(const std::string& text, const scaling::Measurements& measurements) {
  std::vector<std::optional<double>> given(measurements.parameters.size());
  for (const std::string& item : comma_separated(text)) {
    const std::size_t equals = item.rfind('=');
    const std::optional<double> value = scaling::spelt_number(boost::trim_copy(item.substr(equals + 1)));
    if (equals == std::string::npos || !value || !std::isfinite(*value)) {
      throw UsageError(fmt::format("--at takes NAME=NUMBER, not '{}'", item));
    }
    given[parameter_named(boost::trim_copy(item.substr(0, equals)), measurements.parameters)] = value;
  }
  std::vector<double> at;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const double first = measurements.runs.front().at[i];
    const auto differs = [&](const scaling::Measurement& run) { return run.at[i] != first; };
    if (!given[i] && std::ranges::any_of(measurements.runs, differs)) {
      throw UsageError(fmt::format("--at needs a value for {}, or leave it out of the fit with --parameters",
                                   measurements.parameters[i]));
    }
    at.push_back(given[i].value_or(first));
  }
  return at;
}

scaling::MeasurementFile read(const Request& request) {
  const std::string text = core::read_file(*request.file, scaling::kMaxMeasurementFileBytes);
  try {
    return scaling::read_measurements(text, {request.region->value_or(""), request.metric->value_or(""),
                                             comma_separated(*request.parameters)});
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", *request.file, error.what()));
  }
}

template <class Answer>
Answer unless_refused(std::variant<Answer, scaling::Refusal> outcome, const std::string& attempt) {
  if (const auto* refusal = std::get_if<scaling::Refusal>(&outcome)) {
    throw std::runtime_error(fmt::format("cannot {}: {}", attempt, refusal->reason));
  }
  return std::get<Answer>(std::move(outcome));
}

nlohmann::json as_json(const scaling::MeasurementFile& file, const scaling::Model& model,
                       const std::optional<scaling::Estimate>& estimate) {
  nlohmann::json document = {{"model", model.text()},
                             {"method", to_string(model.chosen().method)},
                             {"metric", file.metric},
                             {"parameters", file.measurements.parameters},
                             {"runs", file.measurements.runs.size()},
                             {"notes", file.notes}};
  for (const scaling::Trial& trial : model.trials()) {
    document["held_out_error"][std::string(to_string(trial.method))] = trial.held_out_error;
  }
  if (estimate)
    document.update({{"predicted", estimate->predicted}, {"low", estimate->low}, {"high", estimate->high}});
  return document;
}

Table as_table(const scaling::MeasurementFile& file, const scaling::Model& model,
               const std::optional<scaling::Estimate>& estimate) {
  Table table{{"Field", "Value"}, {}};
  if (!file.metric.empty()) table.rows.push_back({"Metric", printable(file.metric)});
  table.rows.push_back({"Model", printable(model.text())});
  for (const scaling::Trial& trial : model.trials()) {
    table.rows.push_back(
        {"HeldOutError", fmt::format("{:.1f}% by {}{}", 100 * trial.held_out_error, to_string(trial.method),
                                     trial.method == model.chosen().method ? " (chosen)" : "")});
  }
  for (const std::string& note : file.notes) table.rows.push_back({"Note", printable(note)});
  if (estimate) {
    table.rows.push_back({"Predicted", fmt::format("{:.5g}", estimate->predicted)});
    table.rows.push_back({"Interval90", fmt::format("{:.5g} to {:.5g}", estimate->low, estimate->high)});
  }
  return table;
}

int run(const Request& request, const Output& output) {
  const scaling::FitOptions options{.method = method_named(*request.method)};
  scaling::MeasurementFile file = read(request);
  const scaling::Model model =
      unless_refused(scaling::fit(file.measurements, options), "fit " + *request.file);
  file.notes.insert(file.notes.end(), model.notes().begin(), model.notes().end());
  std::optional<scaling::Estimate> estimate;
  if (const std::optional<std::string>& at = *request.at) {
    estimate = unless_refused(model.predict(point_given_by(*at, file.measurements)), "predict at " + *at);
  }
  if (output.json) {
    print_json(as_json(file, model, estimate));
  } else {
    output.print(as_table(file, model, estimate));
  }
  return 0;
}

void declare(Options& options) {
  const Request request{
      options.argument<std::string>("FILE", "Measurements, as Extra-P text or CSV"),
      options.option<std::string>("--at", "Predict at this point, such as x=80,y=4"),
      options.option<std::string>("--region", "The Extra-P region, where there are several"),
      options.option<std::string>("--metric", "The Extra-P metric, or the CSV column that was measured"),
      options.option<std::string>("--parameters", "The CSV columns that are parameters, such as ranks,atoms"),
      options.option<std::string>("--method",
                                  "least-squares, gaussian-process, support-vector or composed "
                                  "(default: the best on held-out runs)"),
  };
  options.examples(
      {"skelcast fit runs.csv --at ranks=256,atoms=4e6", "skelcast fit profile.txt --region solve"});
  options.runs([request](const Output& output) { return run(request, output); });
}

const Command kFit{Group::offline, "fit", "Fit a scaling model to measurements", declare};

}  // namespace
}  // namespace skelcast::cli::fit
