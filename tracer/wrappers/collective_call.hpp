// What the wrappers of collectives share.
#pragma once

#include "tracer/wrappers/hooks.hpp"

namespace skelcast::tracer {

/// Records `describe(communicator)`. The arguments of a collective on an intercommunicator mean other things,
/// and it is only counted.
template <class Describe>
void record_collective(Call& call, MPI_Comm comm, const MPI_Request* request, Describe&& describe) {
  const auto& communicator = call.communicator(handle_of(comm));
  if (!communicator) return;
  if (communicator->is_inter()) {
    call.unmodelled();
  } else {
    call.collective(*communicator, describe(*communicator), new_request(request));
  }
}

/// The sizes on one side of a collective, whichever of the plain, v and w forms gave them.
class BlockSizes {
 public:
  BlockSizes(int count, MPI_Datatype type) : count_{count}, type_{type} {}
  BlockSizes(const int* counts, MPI_Datatype type) : counts_{counts}, type_{type} {}
  BlockSizes(const int* counts, const MPI_Datatype* types) : counts_{counts}, types_{types} {}

  [[nodiscard]] std::uint64_t operator[](std::size_t block) const {
    return bytes_of(counts_ == nullptr ? count_ : counts_[block], types_ == nullptr ? type_ : types_[block]);
  }

 private:
  int count_ = 0;
  const int* counts_ = nullptr;
  MPI_Datatype type_ = nullptr;
  const MPI_Datatype* types_ = nullptr;
};

/// Wraps a collective and its non-blocking form, which `describe` has the signature of.
#define SKELCAST_WRAP_BOTH(interposer, blocking, non_blocking, describe) \
  SKELCAST_WRAP(interposer, blocking, Blocking<describe>);               \
  SKELCAST_WRAP(interposer, non_blocking, After<describe>)

}  // namespace skelcast::tracer
