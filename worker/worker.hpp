// Everything that the daemon does with a user's files, traces and skeletons. Each call runs skelcast-worker
// as that user, under limits of memory and time, and blocks until it ends. The daemon reads only the reply,
// whose sizes and numbers are checked. Failures throw with the cause.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/prediction.hpp"
#include "core/rates.hpp"
#include "core/skeleton_summary.hpp"
#include "recognition/fingerprint.hpp"

namespace skelcast::worker {

/// In a probe's directory.
inline constexpr const char* kStagedSkeleton = "skeleton";
inline constexpr const char* kReplayResult = "result";
inline constexpr const char* kProbeOutput = "output";

struct EncodedSkeleton {
  core::SkeletonSummary summary;
  std::string bytes;
};

struct Built {
  /// In the order of their launches.
  std::vector<EncodedSkeleton> skeletons;
  /// Why a launch gave none.
  std::vector<std::string> refusals;
};

[[nodiscard]] Built build(core::UserId owner, const std::filesystem::path& trace_directory);

[[nodiscard]] core::SkeletonSummary inspect(core::UserId owner, std::string skeleton);

/// Makes a private directory for a probe, with the skeleton in it.
void stage(core::UserId owner, const std::filesystem::path& probe_directory, std::string skeleton);

struct Replayed {
  core::OrAbstention<core::RuntimeDistribution> runtime;
  /// Set when this was the reference replay, which the skeleton now carries.
  std::optional<EncodedSkeleton> with_reference;
};

[[nodiscard]] Replayed collect(core::UserId owner, const std::filesystem::path& probe_directory,
                               std::string skeleton);

struct ModelTarget {
  core::NodeRates rates;
  std::uint32_t ranks = 0;
  /// Zero for as many ranks a node as were traced.
  std::uint32_t nodes = 0;
};

/// Evaluates the task graph, with one answer for each target.
[[nodiscard]] std::vector<core::OrAbstention<core::RuntimeDistribution>> model(
    core::UserId owner, std::string skeleton, const core::NodeRates& traced_on,
    std::span<const ModelTarget> targets);

[[nodiscard]] core::Digest fingerprint(core::UserId owner, const recognition::InputPaths& inputs,
                                       std::span<const recognition::RunSpan> runs);

/// What one launch of a running job is expected to be.
struct Promise {
  std::string skeleton;
  core::RuntimeDistribution runtime;
};

/// Compares a job's latest launch with the promise for it. Returns how the contract is broken, if it is.
[[nodiscard]] std::optional<std::string> check_contract(core::UserId owner,
                                                        const std::filesystem::path& trace_directory,
                                                        std::span<const Promise> promises,
                                                        const core::NodeRates& running_on);

void remove(core::UserId owner, const std::filesystem::path& directory);

}  // namespace skelcast::worker
