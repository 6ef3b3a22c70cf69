#include "bench/accuracy/measurements.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace skelcast::accuracy {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, program, environment, what, seconds, low, high, probe)

void append(const std::filesystem::path& file, const Measurement& measurement) {
  if (!(std::ofstream(file, std::ios::app) << nlohmann::json(measurement) << '\n' << std::flush)) {
    throw std::runtime_error("cannot append to " + file.string());
  }
}

std::vector<Measurement> read_measurements(const std::filesystem::path& file) {
  std::ifstream lines(file);
  if (!lines) throw std::runtime_error("cannot read " + file.string());
  std::vector<Measurement> measurements;
  for (std::string line; std::getline(lines, line);) measurements.push_back(nlohmann::json::parse(line));
  return measurements;
}

}  // namespace skelcast::accuracy
