// What watching has shown of each user's scripts: the files that they use, and the programs behind their
// wrappers. Any thread may call.
#pragma once

#include <mutex>
#include <unordered_map>

#include "core/job/outcome.hpp"
#include "recognition/fingerprint.hpp"

namespace skelcast::daemon {

class Sightings {
 public:
  /// `program` is the one that the run was seen to execute. A sighting that names no program saw none.
  void add(core::UserId user, const core::Sighting& sighting, const core::Digest& program,
           core::Instant start);
  void forget(core::UserId user);

  [[nodiscard]] recognition::KnownFiles files_of(core::UserId user,
                                                 const recognition::Recognition& script) const;

  /// The first that the script was seen to run, so that its history stays together. Until there is one, that
  /// of the latest other script which names the same.
  [[nodiscard]] core::Digest program_of(core::UserId user, const core::Digest& series,
                                        const core::Digest& named) const;

 private:
  struct Series {
    core::Digest program;
    recognition::KnownFiles files;
    core::Instant last_run;
  };

  struct OfUser {
    std::unordered_map<core::Digest, Series> series;
    std::unordered_map<core::Digest, core::Digest> programs;
  };

  mutable std::mutex mutex_;
  mutable std::unordered_map<core::UserId, OfUser> users_;
};

}  // namespace skelcast::daemon
