// The results file: one JSON object a line, appended as each is measured, so that a long run can be
// resumed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace skelcast::accuracy {

struct Measurement {
  std::string program;
  std::string environment;
  std::string what;  ///< "recording", "run", "prediction", "correction" or "abstention".
  double seconds = 0;
  // Of a prediction:
  double low = 0;
  double high = 0;
  double probe = 0;
};

void append(const std::filesystem::path& file, const Measurement& measurement);

[[nodiscard]] std::vector<Measurement> read_measurements(const std::filesystem::path& file);

}  // namespace skelcast::accuracy
