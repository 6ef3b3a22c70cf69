// The files from which Open MPI took its parameters. It needs libc alone, as the hook does.
#pragma once

#include <cstdio>

#include "tracer/hook/own_directory.hpp"

#pragma weak dlsym

namespace skelcast::tracer {

/// As a list with commas, the one that outranks the others first.
[[nodiscard]] inline const char* parameter_files() {
  if (&dlsym == nullptr) return "";
  const auto find =
      reinterpret_cast<int (*)(const char*, int*)>(dlsym(RTLD_DEFAULT, "mca_base_var_find_by_name"));
  const auto get = reinterpret_cast<int (*)(int, const void*, void*, const char**)>(
      dlsym(RTLD_DEFAULT, "mca_base_var_get_value"));
  int index = 0;
  const char* const* value = nullptr;
  const bool is_known = find != nullptr && get != nullptr && find("mca_base_param_files", &index) == 0 &&
                        get(index, &value, nullptr, nullptr) == 0 && *value != nullptr;
  return is_known ? *value : "";
}

/// Calls `visit(file, name, value)` for each line of the form `NAME = VALUE`, in that order of files.
void for_each_file_parameter(const auto& visit) {
  PathText path;
  PathText line;
  for (const char* rest = parameter_files(); *rest != '\0'; rest += std::strspn(rest, ",")) {
    const std::size_t length = std::strcspn(rest, ",");
    std::snprintf(path.data(), path.size(), "%.*s", static_cast<int>(length), rest);
    rest += length;
    std::FILE* file = std::fopen(path.data(), "re");
    if (file == nullptr) continue;
    while (std::fgets(line.data(), PATH_MAX, file) != nullptr) {
      char* name = line.data() + std::strspn(line.data(), " \t");
      char* name_end = name + std::strcspn(name, " \t=");
      char* value = name_end + std::strspn(name_end, " \t=\"'");
      char* value_end = value + std::strcspn(value, "\r\n\"'");
      while (value_end > value && (value_end[-1] == ' ' || value_end[-1] == '\t')) --value_end;
      *value_end = '\0';
      *name_end = '\0';
      visit(path.data(), name, value);
    }
    std::fclose(file);
  }
}

}  // namespace skelcast::tracer
