#include "daemon/jobs/sightings.hpp"

#include <algorithm>

namespace skelcast::daemon {
namespace {

constexpr std::size_t kMaxSeriesPerUser = 4096;

}  // namespace

void Sightings::add(core::UserId user, const core::Sighting& sighting, const core::Digest& program,
                    core::Instant start) {
  const std::scoped_lock lock{mutex_};
  OfUser& own = users_[user];
  if (own.series.size() >= kMaxSeriesPerUser && !own.series.contains(sighting.series))
    own.series.erase(
        std::ranges::min_element(own.series, {}, [](const auto& each) { return each.second.last_run; }));
  if (own.programs.size() > kMaxSeriesPerUser) own.programs.clear();
  Series& series = own.series[sighting.series];
  series.last_run = start;
  if (sighting.named_program.known() && !series.program.known())
    own.programs[sighting.named_program] = series.program = program;

  auto& [read, written] = series.files;
  for (const core::FileName name : sighting.files.read) {
    if (read.size() < core::kMaxSeenFiles) read.try_emplace(name, start);
  }
  for (const core::FileName name : sighting.files.written) {
    if (written.size() < core::kMaxSeenFiles) written.insert(name);
  }
}

void Sightings::forget(core::UserId user) {
  const std::scoped_lock lock{mutex_};
  users_.erase(user);
}

recognition::KnownFiles Sightings::files_of(core::UserId user, const recognition::Recognition& script) const {
  const std::scoped_lock lock{mutex_};
  const auto& series = users_[user].series;
  const auto found = series.find(script.series);
  return found == series.end() ? recognition::KnownFiles{} : found->second.files;
}

core::Digest Sightings::program_of(core::UserId user, const core::Digest& series,
                                   const core::Digest& named) const {
  const std::scoped_lock lock{mutex_};
  const OfUser& own = users_[user];
  if (const auto found = own.series.find(series); found != own.series.end() && found->second.program.known())
    return found->second.program;
  const auto latest = own.programs.find(named);
  return latest == own.programs.end() ? named : latest->second;
}

}  // namespace skelcast::daemon
