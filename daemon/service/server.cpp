#include "daemon/service/server.hpp"

#include <spdlog/spdlog.h>

#include <condition_variable>
#include <thread>

#include "core/files.hpp"
#include "daemon/service/metrics.hpp"
#include "daemon/service/operations.hpp"
#include "slurm/slurm_conf.hpp"

namespace skelcast::daemon::service {

class Server::Running {
 public:
  Running(const core::Settings& settings, skeleton_cache::Cache& cache, Control& control,
          const slurm::SlurmConf& conf)
      : context_{cache, control, traffic_, trouble_},
        dispatcher_(context_, core::UserId{conf.slurm_user()}),
        credentials_{conf.munge_socket(), conf.cluster_without_munge()},
        listener_(listen_on(settings.port)),
        upkeep_([this](const std::stop_token& stop) { keep_up_until(stop); }) {}

 private:
  std::unique_ptr<rpc::Listener> listen_on(std::uint32_t port) {
    const auto answer = [this](uid_t user, const rpc::Message& message) {
      return dispatcher_.answer(core::UserId{user}, message);
    };
    return std::make_unique<rpc::Listener>(static_cast<std::uint16_t>(port), credentials_, answer, traffic_);
  }

  void keep_up_until(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    while (!stop.stop_requested()) {
      const Health health = context_.control.health();
      try {
        // Before the first pass, the daemon may not have read its settings.
        if (health.passes > 0) follow(health);
        trouble_.set("");
      } catch (const std::exception& error) {
        if (trouble_.set(error.what())) spdlog::warn("{}", error.what());
      }
      stopped.wait_for(lock, stop, health.configuration.settings.interval, [] { return false; });
    }
  }

  void follow(const Health& health) {
    const core::Settings& settings = health.configuration.settings;
    if (settings.port != listener_->port()) {
      listener_ = listen_on(settings.port);
      spdlog::info("now answering on port {}", settings.port);
    }
    if (!settings.metrics_file.empty()) {
      // Even totals tell of other users' jobs. The exporter then reads through the folder's group.
      const mode_t mode = health.jobs_are_private ? 0640 : 0644;
      core::replace_file(settings.metrics_file, gather_metrics(context_), mode);
    }
  }

  rpc::Traffic traffic_;
  UpkeepTrouble trouble_;
  Context context_;
  Dispatcher dispatcher_;
  rpc::Credentials credentials_;
  std::unique_ptr<rpc::Listener> listener_;
  std::jthread upkeep_;
};

Server::Server(const core::Settings& settings, skeleton_cache::Cache& cache, Control& control)
    : running_(std::make_unique<Running>(settings, cache, control, slurm::SlurmConf::of_this_host())) {}

Server::~Server() = default;

}  // namespace skelcast::daemon::service
