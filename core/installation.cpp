#include "core/installation.hpp"

namespace skelcast::core {
namespace {

std::filesystem::path installation_prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace

std::string_view version() { return SKELCAST_VERSION; }

std::filesystem::path installed_program(std::string_view name) {
  return installation_prefix() / "bin" / name;
}

std::filesystem::path installed_library(std::string_view name) {
  return installation_prefix() / "lib" / "skelcast" / name;
}

}  // namespace skelcast::core
