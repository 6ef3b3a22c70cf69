// What this site has yet to do to turn Skelcast on. Pure.
#pragma once

#include "cli/doctor/setup.hpp"

namespace skelcast::cli::doctor {

/// Each list is empty when that part is done.
struct Steps {
  /// Commands for every host.
  std::vector<std::string> user;
  /// Commands. These are Skelcast's own, so `setup --apply` does the same.
  std::vector<std::string> directories;
  std::vector<std::string> sacctmgr;
  /// Whole lines, with what the site has there already.
  std::vector<std::string> slurm_conf;
  std::vector<std::string> plugstack_conf;
  std::vector<std::string> warnings;
};

/// `plugins` is the folder that Skelcast's are installed in.
[[nodiscard]] Steps steps_for(const Setup& setup, const std::filesystem::path& plugins);

}  // namespace skelcast::cli::doctor
