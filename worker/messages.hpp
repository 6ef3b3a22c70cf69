// What the two ends of messages.fbs share.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <memory>

#include "core/prediction.hpp"
#include "core/rates.hpp"
#include "core/stored_format.hpp"
#include "recognition/recognition.hpp"
#include "worker/messages_generated.h"

namespace skelcast::worker {

inline constexpr core::StoredFormat kMessageFormat{"worker message", "SKWK", 2, std::size_t{512} << 20};

/// Limits on one reply. A job that launches MPI more often is predicted from history alone.
inline constexpr std::size_t kMaxLaunches = 32;
inline constexpr std::size_t kMaxFiles = 256;

/// Whether an entry of the spool has a name that Skelcast gives.
inline bool is_spooled(std::string_view name) {
  return name.starts_with("trace.") || name.starts_with("probe.") || name.starts_with("survey-");
}

/// Nothing for a link, or a file.
inline std::optional<core::UserId> owner_of_directory(const std::filesystem::path& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return std::nullopt;
  return core::UserId{status.st_uid};
}

inline std::unique_ptr<wire::Hash> to_wire(const core::Digest& digest) {
  return std::make_unique<wire::Hash>(digest.high, digest.low);
}

inline core::Digest from_wire(const wire::Hash* hash) {
  return hash == nullptr ? core::Digest{} : core::Digest{hash->high(), hash->low()};
}

inline std::unique_ptr<wire::InputsT> to_wire(const recognition::InputPaths& inputs) {
  return std::make_unique<wire::InputsT>(wire::InputsT{{},
                                                       inputs.files,
                                                       inputs.executables,
                                                       inputs.candidates,
                                                       inputs.directories,
                                                       inputs.work_dir,
                                                       inputs.has_unknown});
}

inline std::unique_ptr<wire::RatesT> to_wire(const core::NodeRates& rates) {
  const auto link = [](const core::LinkRates& each) {
    return std::make_unique<wire::Link>(each.latency.count(), each.bytes_per_second, each.burst_bytes);
  };
  auto sent = std::make_unique<wire::RatesT>();
  sent->kernels.assign(rates.kernels.per_second.begin(), rates.kernels.per_second.end());
  sent->cpu_share = rates.kernels.cpu_share;
  sent->within_node = link(rates.within_node);
  sent->between_nodes = link(rates.between_nodes);
  return sent;
}

inline core::NodeRates from_wire(const wire::RatesT& sent) {
  const auto link = [](const wire::Link& each) {
    return core::LinkRates{core::Seconds{each.latency()}, each.bytes_per_second(), each.burst_bytes()};
  };
  core::NodeRates rates{.within_node = link(*sent.within_node), .between_nodes = link(*sent.between_nodes)};
  rates.kernels.cpu_share = sent.cpu_share;
  for (std::size_t kernel = 0; kernel < core::kKernels.size(); ++kernel) {
    rates.kernels.per_second.at(kernel) = sent.kernels.at(kernel);
  }
  return rates;
}

inline std::unique_ptr<wire::RuntimeT> to_wire(const core::OrAbstention<core::RuntimeDistribution>& answer) {
  auto sent = std::make_unique<wire::RuntimeT>();
  if (const auto* runtime = std::get_if<core::RuntimeDistribution>(&answer)) {
    sent->median = runtime->median.count();
    sent->sigma_below = runtime->sigma_below;
    sent->sigma_above = runtime->sigma_above;
  } else {
    sent->abstention = std::get<core::Abstention>(answer).reason;
  }
  return sent;
}

}  // namespace skelcast::worker
