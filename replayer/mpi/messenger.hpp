// One rank's messages and collectives, as real MPI calls of the traced sizes.
//
// All calls share one outgoing and one incoming buffer. Every byte is zero, so it does not matter which of
// two open receives writes last.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "replayer/mpi/collectives.hpp"
#include "replayer/mpi/communicators.hpp"
#include "replayer/pages.hpp"
#include "replayer/world.hpp"

namespace skelcast::replayer::mpi {

class MpiMessenger final : public Messenger {
 public:
  MpiMessenger(const skeleton::Skeleton& skeleton, skeleton::Rank rank,
               const MpiCommunicators& communicators);
  MpiMessenger(const MpiMessenger&) = delete;
  MpiMessenger& operator=(const MpiMessenger&) = delete;
  ~MpiMessenger() override;

  void run(const skeleton::Send& send) override;
  void run(const skeleton::Receive& receive) override;
  void run(const skeleton::Wait& wait) override;
  void run(const skeleton::Collective& collective) override;
  void poll(std::uint64_t times) override;

 private:
  MpiMessenger(const MpiCommunicators& communicators, Footprint largest);

  void warm_up(const skeleton::Skeleton& skeleton, skeleton::Rank rank);
  [[nodiscard]] MPI_Request* request_in(skeleton::RequestSlot slot);

  const MpiCommunicators& communicators_;
  Pages outgoing_;
  Pages incoming_;
  std::vector<MPI_Request> requests_;  ///< By slot, as are the layouts.
  std::vector<BlockLayout> layouts_;
  BlockLayout blocking_layout_;
  std::vector<MPI_Request> awaited_;
  MPI_Request never_completes_ = MPI_REQUEST_NULL;
};

}  // namespace skelcast::replayer::mpi
