// Makes the MPI call that a skeleton's collective stands for.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <vector>

#include "skeleton/operation.hpp"

namespace skelcast::replayer::mpi {

/// Bytes of buffer that one call needs.
struct Footprint {
  std::size_t outgoing = 0;
  std::size_t incoming = 0;
};

/// Throws std::runtime_error when the blocks of a v form pass the 2 GiB that MPI's displacements can hold.
[[nodiscard]] Footprint footprint_of(const skeleton::Collective& collective, std::size_t members,
                                     bool is_root);

/// The arrays of a v form, which MPI may read until the call completes.
struct BlockLayout {
  std::vector<int> counts;
  std::vector<int> offsets;
  std::vector<int> received_counts;
  std::vector<int> received_offsets;
};

struct CollectiveContext {
  MPI_Comm communicator;
  const void* outgoing;
  void* incoming;
  BlockLayout& layout;
  MPI_Request* request;  ///< Null for a blocking call.
};

void call_collective(const skeleton::Collective& collective, const CollectiveContext& context);

}  // namespace skelcast::replayer::mpi
