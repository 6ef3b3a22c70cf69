// Reads the few cluster-wide keys of slurm.conf that the CLI needs to find the daemon and check a set-up.
// libslurm would end the process on a missing or broken file, which is just when a diagnosis is wanted.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::slurm {

struct Controller {
  std::string name;
  std::string address;
};

class SlurmConf {
 public:
  /// $SLURM_CONF, or the first usual place that holds one, the configless cache included.
  /// Throws when there is none.
  [[nodiscard]] static SlurmConf of_this_host();

  /// Follows Include lines, 8 deep at most.
  explicit SlurmConf(std::filesystem::path file);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

  /// The last value of a key, in any case; empty when it is not set.
  [[nodiscard]] std::string value(std::string_view key) const;

  /// The primary comes first.
  [[nodiscard]] std::vector<Controller> controllers() const;

  /// From AuthInfo; empty for munged's default.
  [[nodiscard]] std::string munge_socket() const;
  /// The cluster's name, if AuthType is auth/slurm.
  [[nodiscard]] std::optional<std::string> cluster_without_munge() const;

  /// Root when SlurmUser is not set, or has no account on this host.
  [[nodiscard]] uid_t slurm_user() const;

 private:
  void read(const std::filesystem::path& file, int depth);
  void read_line(const std::string& line, int depth);

  std::filesystem::path file_;
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace skelcast::slurm
