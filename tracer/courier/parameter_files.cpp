#include "tracer/courier/parameter_files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace skelcast::tracer::courier {
namespace {

bool sets_component_path(const std::string& path) {
  // The courier is outside the job's memory limit, and a device has no last line.
  constexpr std::uintmax_t kMaxBytes = 1U << 20U;
  if (std::error_code absent; std::filesystem::file_size(path, absent) > kMaxBytes) return !absent;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    if (line.find("component_path") < line.find('#')) return true;
  }
  return false;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

bool has_component_path_in_a_file() {
  std::istringstream path{variable("PATH")};
  for (std::string directory; std::getline(path, directory, ':');) {
    if (sets_component_path(directory + "/../etc/openmpi-mca-params.conf")) return true;
  }
  return sets_component_path(variable("HOME") + "/.openmpi/mca-params.conf") ||
         sets_component_path("/etc/openmpi/openmpi-mca-params.conf");
}

}  // namespace skelcast::tracer::courier
