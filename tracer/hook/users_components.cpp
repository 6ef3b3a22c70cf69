#include "tracer/hook/users_components.hpp"

#include <cstdio>

#include "tracer/hook/own_directory.hpp"

#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] int mca_base_component_repository_add(const char* path);
[[gnu::weak]] int mca_base_var_find_by_name(const char* name, int* index);
[[gnu::weak]] int mca_base_var_get_value(int index, const void* value, void* source,
                                         const char** source_file);
}
#pragma GCC visibility pop

namespace skelcast::tracer::hook {
namespace {

constexpr const char* kParameter = "mca_base_component_path";

/// As a list with commas, the one that outranks the others first.
const char* parameter_files() {
  int index = 0;
  const char* const* value = nullptr;
  if (&mca_base_var_find_by_name == nullptr || &mca_base_var_get_value == nullptr ||
      mca_base_var_find_by_name("mca_base_param_files", &index) != 0 ||
      mca_base_var_get_value(index, &value, nullptr, nullptr) != 0 || *value == nullptr) {
    return "";
  }
  return *value;
}

/// Reads lines of the form `NAME = VALUE` into `line`, and returns the parameter's value within it.
const char* find_in_file(const char* path, PathText& line) {
  std::FILE* file = std::fopen(path, "re");
  if (file == nullptr) return nullptr;
  char* value = nullptr;
  while (value == nullptr && std::fgets(line.data(), PATH_MAX, file) != nullptr) {
    char* name = line.data() + std::strspn(line.data(), " \t");
    const std::size_t length = std::strcspn(name, " \t=");
    if (length != std::strlen(kParameter) || std::strncmp(name, kParameter, length) != 0) continue;
    value = name + length + std::strspn(name + length, " \t=\"'");
    value[std::strcspn(value, " \t\r\n\"'")] = '\0';
  }
  std::fclose(file);
  return value;
}

}  // namespace

void restore_users_components() {
  PathText file;
  PathText line;
  const char* path = std::getenv("OMPI_MCA_mca_base_component_path");
  for (const char* rest = parameter_files(); path == nullptr && *rest != '\0';
       rest += std::strspn(rest, ",")) {
    const std::size_t length = std::strcspn(rest, ",");
    std::snprintf(file.data(), file.size(), "%.*s", static_cast<int>(length), rest);
    path = find_in_file(file.data(), line);
    rest += length;
  }
  // Open MPI cannot take a list without a directory.
  if (path == nullptr || path[std::strspn(path, ":")] == '\0') return;
  if (&mca_base_component_repository_add != nullptr) mca_base_component_repository_add(path);
}

}  // namespace skelcast::tracer::hook
