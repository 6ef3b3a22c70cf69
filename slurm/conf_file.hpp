// Where this host keeps slurm.conf.
#pragma once

#include <filesystem>
#include <optional>

namespace skelcast::slurm {

/// $SLURM_CONF, or else the first of the usual places that has the file.
[[nodiscard]] std::optional<std::filesystem::path> find_slurm_conf();

}  // namespace skelcast::slurm
