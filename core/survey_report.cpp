// Converts survey reports to and from their stored form.
#include "core/survey_report.hpp"

#include <algorithm>

#include "core/stored_format.hpp"
#include "core/survey_report_generated.h"

namespace skelcast::core {
namespace {

constexpr StoredFormat kSurveyReportFormat{"survey report", "SKSV", 1, kMaxSurveyReportBytes};

}  // namespace

std::string encode_survey_report(const SurveyReport& report) {
  stored_survey::ReportT stored;
  stored.topology = report.topology;
  stored.kernel_rates.assign(report.kernels.per_second.begin(), report.kernels.per_second.end());
  stored.cpu_share = report.kernels.cpu_share;
  for (const SurveyedLink& link : report.links) {
    auto& entry = *stored.links.emplace_back(std::make_unique<stored_survey::LinkT>());
    entry.from = link.from;
    entry.to = link.to;
    entry.latency_seconds = link.rates.latency.count();
    entry.bytes_per_second = link.rates.bytes_per_second;
    entry.burst_bytes = link.rates.burst_bytes;
  }
  return pack(std::move(stored), kSurveyReportFormat);
}

SurveyReport decode_survey_report(std::string_view bytes) {
  auto stored = unpack<stored_survey::ReportT>(bytes, kSurveyReportFormat);
  if (stored.kernel_rates.size() != kKernels.size())
    refuse_damaged(kSurveyReportFormat, "a kernel is missing");

  SurveyReport report{.topology = std::move(stored.topology), .kernels = {.cpu_share = stored.cpu_share}};
  std::ranges::copy(stored.kernel_rates, report.kernels.per_second.begin());
  for (const auto& link : stored.links) {
    report.links.push_back(
        {link->from, link->to, {Seconds{link->latency_seconds}, link->bytes_per_second, link->burst_bytes}});
  }
  return report;
}

}  // namespace skelcast::core
