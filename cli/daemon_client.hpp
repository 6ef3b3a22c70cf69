// How a command asks skelcastd. The daemon is found through slurm.conf, and knows the caller from a
// credential. daemon/service/operations.hpp lists the operations.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace skelcast::cli {

struct DaemonAnswer {
  nlohmann::json document;
  std::string attachment;
};

/// Throws, with the cause and the remedy, when there is no Slurm, no daemon, or the daemon refuses.
DaemonAnswer exchange_with_daemon(std::string_view operation, const nlohmann::json& arguments,
                                  std::string attachment);

/// For the many operations that carry no bytes either way.
inline nlohmann::json ask_daemon(std::string_view operation,
                                 const nlohmann::json& arguments = nlohmann::json::object()) {
  return exchange_with_daemon(operation, arguments, {}).document;
}

}  // namespace skelcast::cli
