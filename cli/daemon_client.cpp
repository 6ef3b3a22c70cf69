#include "cli/daemon_client.hpp"

#include <fmt/core.h>

#include "core/settings.hpp"
#include "rpc/call.hpp"
#include "slurm/slurm_conf.hpp"

namespace skelcast::cli {
namespace {

/// Verifying a large cache takes minutes. A daemon that is down or frozen is noticed within seconds.
constexpr std::chrono::minutes kPatienceWithTheDaemon{10};

}  // namespace

DaemonAnswer exchange_with_daemon(std::string_view operation, const nlohmann::json& arguments,
                                  std::string attachment) {
  const auto conf = slurm::SlurmConf::of_this_host();
  const std::vector<slurm::Controller> controllers = conf.controllers();
  if (controllers.empty()) {
    throw std::runtime_error(
        fmt::format("{} names no SlurmctldHost, so skelcastd cannot be found", conf.file().string()));
  }
  const core::Settings settings = core::parse_settings(conf.value("PriorityParameters")).settings;
  const rpc::Endpoint endpoint{.host = controllers.front().address,
                               .port = static_cast<std::uint16_t>(settings.port),
                               .credentials = {conf.munge_socket(), conf.cluster_without_munge()},
                               .slurm_user = conf.slurm_user()};
  const rpc::Message request{.subject = std::string(operation),
                             .text = arguments.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                             .attachment = std::move(attachment)};
  try {
    rpc::Message reply = rpc::call(endpoint, request, kPatienceWithTheDaemon);
    return {nlohmann::json::parse(reply.text), std::move(reply.attachment)};
  } catch (const rpc::NetworkError& error) {
    throw std::runtime_error(
        fmt::format("skelcastd does not answer at {}:{} ({}). Jobs run as on stock Slurm meanwhile; an "
                    "administrator can start it with: systemctl start skelcastd",
                    endpoint.host, endpoint.port, error.what()));
  }
}

}  // namespace skelcast::cli
