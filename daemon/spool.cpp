#include "daemon/spool.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <random>
#include <unordered_set>

#include "worker/worker.hpp"

namespace skelcast::daemon::spool {
namespace {

namespace fs = std::filesystem;

/// Longer than any probe lasts, and than a finished job waits for its skeleton to be built.
constexpr std::chrono::hours kLitterAge{3};

std::string trace_prefix(core::JobId job) { return fmt::format("trace.{}.", core::raw(job)); }

std::optional<struct stat> directory_status(const fs::path& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return std::nullopt;
  return status;
}

std::size_t remove_litter(const fs::path& spool, const std::unordered_set<std::string>& live_prefixes) {
  std::size_t removed = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator{spool}) {
    const std::string name = entry.path().filename();
    const bool orphan_trace =
        name.starts_with("trace.") && !live_prefixes.contains(name.substr(0, name.rfind('.') + 1));
    if (!orphan_trace && !name.starts_with("probe.")) continue;
    const auto status = directory_status(entry.path());
    if (!status || core::Instant{std::chrono::seconds{status->st_mtime}} > core::now() - kLitterAge) continue;
    try {
      worker::remove(core::UserId{status->st_uid}, entry.path());
      ++removed;
    } catch (const std::runtime_error& error) {
      spdlog::warn("cannot remove {:?}: {}", entry.path().string(), error.what());
    }
  }
  return removed;
}

}  // namespace

std::optional<fs::path> find_trace(const fs::path& spool, core::JobId job, core::UserId owner) {
  const std::string prefix = trace_prefix(job);
  std::error_code no_spool;
  for (const fs::directory_entry& entry : fs::directory_iterator{spool, no_spool}) {
    if (!entry.path().filename().native().starts_with(prefix)) continue;
    const auto status = directory_status(entry.path());
    if (status && status->st_uid == core::raw(owner)) return entry.path();
  }
  return std::nullopt;
}

fs::path new_probe_directory(const fs::path& spool) {
  std::random_device random;
  return spool / fmt::format("probe.{:08x}{:08x}", random(), random());
}

void remove_later(Context& context, core::UserId owner, const fs::path& directory) {
  context.slow.run([=] { worker::remove(owner, directory); },
                   [=](const auto& attempt) {
                     if (!attempt.value)
                       spdlog::warn("cannot remove {:?}: {}", directory.string(), attempt.error);
                   });
}

void sweep(Context& context, const core::ClusterState& state) {
  std::unordered_set<std::string> live_prefixes;
  for (const core::SlurmJob& job : state.jobs) live_prefixes.insert(trace_prefix(job.id));
  context.slow.run([spool = context.settings().spool_dir,
                    live = std::move(live_prefixes)] { return remove_litter(spool, live); },
                   [](const Attempt<std::size_t>& removed) {
                     if (!removed.value) spdlog::warn("cannot sweep the spool: {}", removed.error);
                     if (removed.value > 0U)
                       spdlog::info("removed {} abandoned directories from the spool", *removed.value);
                   });
}

}  // namespace skelcast::daemon::spool
