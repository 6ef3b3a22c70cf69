#include "cli/log_source.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <ctime>
#include <fstream>

#include "core/process.hpp"

namespace skelcast::cli {
namespace {

/// The C library silently takes a zone that it does not know for UTC.
void use_timezone(const std::string& zone) {
  const char* const folder = std::getenv("TZDIR");
  std::string magic(4, ' ');
  std::ifstream(std::filesystem::path(folder != nullptr ? folder : "/usr/share/zoneinfo") / zone)
      .read(magic.data(), std::ssize(magic));
  if (zone != "UTC" && magic != "TZif") {
    throw UsageError(fmt::format(
        "--timezone is \"{}\"; give a zone that tzdata has, such as Europe/Berlin or UTC", printable(zone)));
  }
  ::setenv("TZ", zone.c_str(), 1);
  ::tzset();
}

std::string path_of_sacct() {
  const char* const path = std::getenv("PATH");
  std::vector<std::string> folders;
  boost::split(folders, std::string(path != nullptr ? path : "/usr/bin"),
               [](char byte) { return byte == ':'; });
  for (const std::string& folder : folders) {
    const std::filesystem::path program = std::filesystem::absolute(std::filesystem::path(folder) / "sacct");
    if (::access(program.c_str(), X_OK) == 0) return program;
  }
  throw UsageError(
      "no LOG is given and sacct is not on the PATH; name a log, or run this where Slurm is installed");
}

simulator::JobLog ask_sacct(const std::optional<std::string>& cluster) {
  // Seconds since 1970 are right in the hour that the clocks repeat, too.
  core::Command command{.words = {}, .environment = {"SLURM_TIME_FORMAT=%s"}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view{*entry}.starts_with("SLURM_TIME_FORMAT=")) command.environment.emplace_back(*entry);
  }
  boost::split(command.words, simulator::kSacctCommand, [](char byte) { return byte == ' '; });
  command.words.front() = path_of_sacct();
  if (cluster) command.words.push_back("--clusters=" + *cluster);
  try {
    const core::ProcessLimits limits{.time = std::chrono::minutes{30},
                                     .output_bytes = simulator::kMaxLogBytes};
    return simulator::parse_job_log(core::run_as(core::UserId{::geteuid()}, command, {}, limits));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("cannot take the last 90 days from sacct, so name a LOG: {}", error.what()));
  }
}

}  // namespace

LogSource::LogSource(Options& options)
    : file_(options.option<std::string>(
          "LOG", "sacct's output, jobcomp, CSV or SWF; plain or gzipped (default: ask sacct for 90 days)")),
      timezone_(options.option<std::string>(
          "--timezone", "The zone of the log's times, such as Europe/Berlin (default: the local one)")),
      cluster_(options.option<std::string>("--cluster", "Take only this cluster's jobs")) {}

simulator::JobLog LogSource::read() const {
  if (const auto& zone = *timezone_) use_timezone(*zone);
  const auto& file = *file_;
  simulator::JobLog log =
      file ? simulator::read_job_log(*file, cluster_->value_or("")) : ask_sacct(*cluster_);
  for (std::string& warning : log.warnings) warning = printable(warning);
  return log;
}

}  // namespace skelcast::cli
