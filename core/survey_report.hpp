// What `skelcast-survey` measured, on its way to the daemon: either one node, or some links.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/rates.hpp"

namespace skelcast::core {

inline constexpr std::size_t kMaxSurveyReportBytes = std::size_t{17} << 20U;

/// The same node at both ends means two ranks on that node.
struct SurveyedLink {
  std::string from;
  std::string to;
  LinkRates rates;

  bool operator==(const SurveyedLink&) const = default;
};

struct SurveyReport {
  std::string topology;  ///< hwloc XML. Empty in a report of links.
  KernelRates kernels;
  std::vector<SurveyedLink> links;

  bool operator==(const SurveyReport&) const = default;
};

[[nodiscard]] std::string encode_survey_report(const SurveyReport& report);

/// Throws FormatError.
[[nodiscard]] SurveyReport decode_survey_report(std::string_view bytes);

}  // namespace skelcast::core
