#include "slurm/conf_file.hpp"

#include <cstdlib>

namespace skelcast::slurm {

std::optional<std::filesystem::path> find_slurm_conf() {
  if (const char* named = std::getenv("SLURM_CONF"); named != nullptr && *named != '\0') return named;
  for (const char* folder : {"/etc/slurm", "/etc/slurm-llnl", "/usr/local/etc", "/run/slurm/conf"}) {
    std::filesystem::path file = std::filesystem::path(folder) / "slurm.conf";
    if (std::error_code unreachable; std::filesystem::exists(file, unreachable)) return file;
  }
  return std::nullopt;
}

}  // namespace skelcast::slurm
