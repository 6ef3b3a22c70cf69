// Fetches one user's scripts, and has a worker read those and their inputs. It runs in the background.
#pragma once

#include "daemon/context.hpp"
#include "daemon/jobs/sightings.hpp"

namespace skelcast::daemon {

using Recognised = std::shared_ptr<const worker::Recognised>;

struct ReadingOrder {
  /// The job, or the array, that the script was submitted as.
  core::JobId script_of{};
  /// Otherwise the script is taken from where slurmctld has saved it.
  bool may_call = false;
  recognition::JobContext job;
  /// With this, only the inputs are read.
  Recognised known;
  std::vector<recognition::RunSpan> runs;
};

struct Reading {
  Recognised recognised;
  worker::InputCheck check;
};

/// Gives one attempt for each order. Throws when the worker fails on several at once, since any of them may
/// be the cause.
[[nodiscard]] std::vector<Attempt<Reading>> carry_out(const std::vector<ReadingOrder>& orders,
                                                      const Surroundings& surroundings,
                                                      const Sightings& sightings);

}  // namespace skelcast::daemon
