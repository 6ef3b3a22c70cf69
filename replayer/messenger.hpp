// One rank's messages and collectives, as real MPI calls of the traced sizes.
//
// All calls share one outgoing and one incoming buffer. Every byte is zero, so it does not matter which of
// two open receives writes last.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "replayer/collectives.hpp"
#include "replayer/communicators.hpp"
#include "replayer/pages.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

class Messenger {
 public:
  /// Collective over the world. Ends with every connection made, since the traced run paid for that only
  /// once.
  Messenger(const skeleton::Skeleton& skeleton, skeleton::Rank rank, const Communicators& communicators);
  Messenger(const Messenger&) = delete;
  Messenger& operator=(const Messenger&) = delete;
  ~Messenger();

  void run(const skeleton::Send& send);
  void run(const skeleton::Receive& receive);
  void run(const skeleton::Wait& wait);
  void run(const skeleton::Collective& collective);

  /// Tests a request that never completes. Each test drives MPI's progress, which on TCP is a system call.
  void poll(std::uint64_t times);

 private:
  Messenger(const Communicators& communicators, Footprint largest);

  void warm_up(const skeleton::Skeleton& skeleton, skeleton::Rank rank);
  [[nodiscard]] MPI_Request* request_in(skeleton::RequestSlot slot);

  const Communicators& communicators_;
  Pages outgoing_;
  Pages incoming_;
  std::vector<MPI_Request> requests_;  ///< By slot, as are the layouts.
  std::vector<BlockLayout> layouts_;
  BlockLayout blocking_layout_;
  std::vector<MPI_Request> awaited_;
  MPI_Request never_completes_ = MPI_REQUEST_NULL;
};

}  // namespace skelcast::replayer
