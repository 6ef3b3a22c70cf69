// Gives a step a directory on its node to write traces to, and a process that watches the step and carries
// all to the spool.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>

#include "slurm_plugin/spank/bounded_text.hpp"

namespace skelcast::plugin {

struct CourierRequest {
  BoundedText program;
  BoundedText stage_parent;   ///< A directory of the node's own.
  BoundedText destination;    ///< Only the courier ever touches it.
  BoundedText directory;      ///< The job's own. Empty in all steps but the batch script.
  unsigned watched_cpus = 0;  ///< Zero to watch nothing.
  bool reports = false;       ///< The watch is also delivered while the step runs.
  /// Only for a step that is to be traced, if the courier finds nothing against that.
  char** traced_environment = nullptr;
  uid_t user = 0;
  gid_t group = 0;
  std::span<const gid_t> other_groups;
};

struct Courier {
  BoundedText stage;   ///< Where the step's ranks write.
  int lifeline = -1;   ///< Closing this, or dying, tells the courier that the step has ended.
  int readiness = -1;  ///< The courier closes the other end once it is watching.
  bool lets_trace = false;
};

/// The courier is no child of this process, which therefore never waits for it. Nothing when it cannot start.
[[nodiscard]] std::optional<Courier> start_courier(const CourierRequest& request);

/// Call it before the tasks start. They do not wait long, and a courier that is late neither samples them nor
/// lets them be traced.
void await_readiness(Courier& courier);

}  // namespace skelcast::plugin
