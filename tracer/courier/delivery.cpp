#include "tracer/courier/delivery.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <utility>
#include <vector>

#include "trace/layout.hpp"
#include "trace/watch.hpp"
#include "tracer/spool/launch_directory.hpp"

namespace skelcast::tracer::courier {
namespace {

namespace fs = std::filesystem;

/// A file is renamed before it is copied, so that removing it cannot remove a version that came meanwhile.
constexpr std::string_view kClaimedSuffix = ".claimed";

std::vector<std::string> names_in(const fs::path& directory, fs::file_type type) {
  std::vector<std::string> names;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator{directory, gone}) {
    if (entry.symlink_status(gone).type() == type) names.push_back(entry.path().filename());
  }
  return names;
}

void put(const LaunchDirectory& directory, const std::string& name, std::string_view contents) {
  Draft file{directory, name};
  file.append(std::as_bytes(std::span{contents}));
  file.publish();
}

/// Returns the names that the claimed files had, with those that an earlier attempt left.
std::set<std::string> claim_files(const fs::path& launch) {
  std::set<std::string> claimed;
  for (const std::string& name : names_in(launch, fs::file_type::regular)) {
    if (name.ends_with(kClaimedSuffix)) {
      claimed.insert(name.substr(0, name.size() - kClaimedSuffix.size()));
    } else if (!name.ends_with(trace::kDraftSuffix) && name != trace::kStartFileName) {
      fs::rename(launch / name, (launch / name).concat(kClaimedSuffix));
      claimed.insert(name);
    }
  }
  return claimed;
}

/// Rank 0's node has the file, and the others need it. False while it has not come.
bool share_start(const LaunchDirectory& staged, const LaunchDirectory& spooled) {
  for (const auto& [from, to] : {std::pair{&staged, &spooled}, {&spooled, &staged}}) {
    const std::string start = from->read_small_file(trace::kStartFileName);
    if (start.empty()) continue;
    put(*to, trace::kStartFileName, start);
    return true;
  }
  return false;
}

}  // namespace

Delivery::Delivery(fs::path stage, fs::path destination, const std::string& name)
    : stage_{std::move(stage)},
      destination_{std::move(destination)},
      name_{name},
      mark_{trace::kArrivingPrefix + name} {}

void Delivery::announce() {
  if (marked_directory_) return;
  core::FileDescriptor directory = open_own_directory(AT_FDCWD, destination_);
  const core::FileDescriptor mark{
      openat(directory.get(), mark_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!mark) core::throw_errno("cannot create " + mark_);
  marked_directory_ = std::move(directory);
}

void Delivery::deliver() {
  for (const std::string& launch : names_in(stage_, fs::file_type::directory)) deliver_launch(launch);
}

void Delivery::deliver_launch(const std::string& name) {
  const fs::path launch = stage_ / name;
  const LaunchDirectory staged{stage_, name};
  // A script may make thousands of launches. The wait covers ranks that have yet to open the directory.
  constexpr std::chrono::minutes kQuiet{1};
  const bool is_over =
      fs::last_write_time(launch) + kQuiet < fs::file_time_type::clock::now() && !staged.is_in_use();

  const std::set<std::string> files = claim_files(launch);
  if (!files.empty() || !launches_sharing_start_.contains(name)) {
    announce();
    const LaunchDirectory spooled{destination_, name};
    if (!launches_sharing_start_.contains(name) && share_start(staged, spooled))
      launches_sharing_start_.insert(name);
    for (const std::string& file : files) {
      const fs::path claimed = (launch / file).concat(kClaimedSuffix);
      put(spooled, file, core::read_owned_file(claimed, geteuid(), trace::kMaxFileBytes));
      fs::remove(claimed);
    }
  }
  if (is_over) {
    fs::remove_all(launch);
    launches_sharing_start_.erase(name);
  }
}

void Delivery::deliver_watch(std::string_view encoded) {
  announce();
  put(LaunchDirectory{destination_, "."}, trace::kWatchPrefix + name_, encoded);
}

void Delivery::finish() {
  if (marked_directory_) unlinkat(marked_directory_.get(), mark_.c_str(), 0);
}

}  // namespace skelcast::tracer::courier
