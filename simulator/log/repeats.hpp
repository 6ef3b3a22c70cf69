// Tells a job that two joined dumps both hold from tasks of an array that look alike.
#pragma once

#include <cstddef>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "simulator/log/job_log.hpp"

namespace skelcast::simulator::log {

class Repeats {
 public:
  /// Call it for each job in order. `dump` numbers the joined dumps, and an empty `id` is never a repeat.
  void note(const LoggedJob& job, std::string_view cluster, std::string_view id, std::size_t dump);

  /// Removes the repeats from the jobs that were noted, and returns their number.
  std::size_t remove_from(std::vector<LoggedJob>& jobs) const;

 private:
  enum class Seen : std::uint8_t { never, in_this_dump, in_an_earlier_dump };

  struct Run {
    core::Instant started;
    core::Instant ended;
  };

  std::unordered_map<core::Digest, Run> first_run_of_submission_;
  std::unordered_map<core::Digest, std::size_t> dump_of_run_;
  std::vector<Seen> seen_;
  /// Different runs had one id at the same time, so this log gives the tasks of an array no ids of their own.
  bool ids_are_shared_ = false;
};

}  // namespace skelcast::simulator::log
