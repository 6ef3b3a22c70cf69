// Runs a window without data, under the strictest semantics that MPI allows: no operation completes
// until all of its members have posted it. A window that finishes here finishes on every MPI.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "skeleton/execution/meetings.hpp"

namespace skelcast::skeleton::execution {

class AbstractExecution {
 public:
  /// Both must outlive the execution. Every wait must name open requests.
  AbstractExecution(const Window& window, const Meetings& meetings);

  /// Runs until every rank has finished or is stuck. Returns the operations that stuck ranks are waiting on.
  [[nodiscard]] std::vector<Place> run();

  /// Lets a rank go on as though the operation that it is stuck on had completed.
  void excuse(Rank rank);

  /// How long the window has taken so far, if only computation took time.
  [[nodiscard]] std::chrono::duration<double> critical_path() const;

 private:
  struct Process {
    std::chrono::duration<double> now{};
    std::uint32_t next = 0;                          ///< The first operation not yet posted.
    std::vector<std::uint32_t> awaited;              ///< Must complete before `next` is posted.
    std::map<RequestSlot, std::uint32_t> requested;  ///< The operation that last took each slot.
  };

  void advance(Rank rank);
  void post(Place place, Process& process);

  const Window* window_;
  const Meetings* meetings_;
  std::vector<Process> processes_;
  std::vector<std::size_t> absent_;  ///< By meeting: the members yet to post it.
  std::vector<std::chrono::duration<double>> last_posted_;
  std::vector<Rank> runnable_;
  std::set<Rank> unfinished_;
};

}  // namespace skelcast::skeleton::execution
