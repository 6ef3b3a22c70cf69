// The daemon's service to the CLI, and its metrics file. It runs on its own threads for as long as it lives.
#pragma once

#include <memory>

#include "core/settings.hpp"
#include "daemon/control.hpp"
#include "skeleton_cache/cache.hpp"

namespace skelcast::daemon::service {

class Server {
 public:
  /// Takes AuthInfo and SlurmUser from slurm.conf, and throws if it cannot listen. Later changes of the port
  /// and the metrics file are picked up from Control::health().
  Server(const core::Settings& settings, skeleton_cache::Cache& cache, Control& control);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

 private:
  class Running;
  std::unique_ptr<Running> running_;
};

}  // namespace skelcast::daemon::service
