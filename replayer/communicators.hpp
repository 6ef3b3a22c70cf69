// The skeleton's communicators, made real.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

class Communicators {
 public:
  /// Collective over the world.
  Communicators(const skeleton::Skeleton& skeleton, skeleton::Rank rank);
  Communicators(const Communicators&) = delete;
  Communicators& operator=(const Communicators&) = delete;
  ~Communicators();

  /// MPI_COMM_NULL where this rank is not a member.
  [[nodiscard]] MPI_Comm operator[](std::uint32_t index) const { return handles_[index]; }

 private:
  std::vector<MPI_Comm> handles_;
};

}  // namespace skelcast::replayer
