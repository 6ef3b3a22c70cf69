#include "tracer/spool/mpi_in_use.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "tracer/binding/loaded_object.hpp"
#include "tracer/hook/parameter_files.hpp"

namespace skelcast::tracer {
namespace {

std::string_view directory_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

/// Empty unless a replay could use it.
std::string plain_real_path(std::string_view directory) {
  std::array<char, PATH_MAX> resolved{};
  if (realpath(std::string{directory}.c_str(), resolved.data()) == nullptr) return {};
  return trace::is_plain_path(resolved.data()) ? resolved.data() : "";
}

bool has_loaded_from(std::string_view directory) {
  while (directory.ends_with('/')) directory.remove_suffix(1);
  bool found = false;
  for_each_object(
      [&](const LoadedObject& object) { found = found || directory_of(object.path()) == directory; });
  return found;
}

std::vector<std::string> library_path_in_use() {
  const char* variable = secure_getenv("LD_LIBRARY_PATH");
  std::vector<std::string> used;
  for (std::string_view rest = variable == nullptr ? "" : variable; !rest.empty();) {
    const std::string_view directory = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(directory.size() + 1, rest.size()));
    if (used.size() == trace::kMaxLibraryDirectories || !has_loaded_from(directory)) continue;
    if (std::string real = plain_real_path(directory); !real.empty()) used.push_back(std::move(real));
  }
  return used;
}

}  // namespace

trace::MpiSetup describe_mpi(std::string_view library, trace::MpiAbi abi) {
  trace::MpiSetup setup{.library_path = library_path_in_use(), .abi = abi};
  // The file's own name stays a link, so that the path outlasts an update of the package.
  const std::string directory = plain_real_path(directory_of(library));
  std::string file = directory + "/";
  file +=
      abi == trace::MpiAbi::open_mpi ? trace::kOpenMpiLibraryName : library.substr(library.rfind('/') + 1);
  if (!directory.empty() && trace::names_mpi_library(file, abi)) setup.library = file;

  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view name = text.substr(0, equals);
    const std::string_view value = text.substr(equals + 1);
    if (trace::is_transport_setting(name, value)) setup.settings.emplace(name, value);
  }
  if (abi != trace::MpiAbi::open_mpi) return setup;
  for_each_file_parameter([&](std::string_view from, const char* parameter, std::string value) {
    std::erase(value, ' ');
    // A replay reads the installation's own file itself, and that may differ from node to node.
    const std::string name = std::string{"OMPI_MCA_"} + parameter;
    if (!from.ends_with("/openmpi-mca-params.conf") && trace::is_transport_setting(name, value))
      setup.settings.emplace(name, value);
  });
  return setup;
}

}  // namespace skelcast::tracer
