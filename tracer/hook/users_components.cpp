#include "tracer/hook/users_components.hpp"

#include "tracer/hook/parameter_files.hpp"

extern "C" [[gnu::weak, gnu::visibility("default")]] int mca_base_component_repository_add(const char* path);

namespace skelcast::tracer::hook {

void restore_users_components() {
  bool is_found = false;
  const auto add = [&](const char* path) {
    is_found = true;
    // Open MPI cannot take a list without a directory.
    if (path[std::strspn(path, ":")] != '\0' && &mca_base_component_repository_add != nullptr)
      mca_base_component_repository_add(path);
  };
  if (const char* path = std::getenv("OMPI_MCA_mca_base_component_path")) return add(path);
  for_each_file_parameter([&](const char* /*file*/, const char* name, const char* value) {
    if (!is_found && std::strcmp(name, "mca_base_component_path") == 0) add(value);
  });
}

}  // namespace skelcast::tracer::hook
