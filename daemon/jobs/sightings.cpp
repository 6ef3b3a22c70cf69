#include "daemon/jobs/sightings.hpp"

namespace skelcast::daemon {
namespace {

constexpr std::size_t kMaxSeriesPerUser = 4096;

}  // namespace

void Sightings::add(core::UserId user, const core::Sighting& sighting, const core::Digest& program,
                    core::Instant start) {
  const std::scoped_lock lock{mutex_};
  OfUser& own = users_[user];
  if (own.series.size() > kMaxSeriesPerUser) own = {};
  const auto [series, is_new] = own.series.try_emplace(sighting.series, Series{program});
  core::Digest& behind_name = own.programs.try_emplace(sighting.named_program, program).first->second;
  if (is_new && behind_name != program) behind_name = sighting.named_program;

  auto& [read, written] = series->second.files;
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

core::Digest Sightings::program_of(core::UserId user, const recognition::Recognition& script) const {
  const std::scoped_lock lock{mutex_};
  const OfUser& own = users_[user];
  if (const auto found = own.series.find(script.series); found != own.series.end())
    return found->second.program;
  const auto named = own.programs.find(script.application);
  return named == own.programs.end() ? script.application : named->second;
}

}  // namespace skelcast::daemon
