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

/// The counts of a v or w form, plain or large.
class Counts {
 public:
  Counts() = default;
  Counts(const int* counts) : plain_{counts} {}
  Counts(const MPI_Count* counts) : large_{counts} {}

  [[nodiscard]] bool given() const { return plain_ != nullptr || large_ != nullptr; }
  [[nodiscard]] MPI_Count operator[](std::size_t block) const {
    return plain_ != nullptr ? plain_[block] : large_[block];
  }

 private:
  const int* plain_ = nullptr;
  const MPI_Count* large_ = nullptr;
};

/// The sizes on one side of a collective, whichever of the plain, v and w forms gave them.
class BlockSizes {
 public:
  BlockSizes(MPI_Count count, MPI_Datatype type) : count_{count}, type_{type} {}
  BlockSizes(Counts counts, MPI_Datatype type) : counts_{counts}, type_{type} {}
  BlockSizes(Counts counts, const MPI_Datatype* types) : counts_{counts}, types_{types} {}

  [[nodiscard]] std::uint64_t operator[](std::size_t block) const {
    return bytes_of(counts_.given() ? counts_[block] : count_, types_ == nullptr ? type_ : types_[block]);
  }

 private:
  MPI_Count count_ = 0;
  Counts counts_;
  MPI_Datatype type_{};
  const MPI_Datatype* types_ = nullptr;
};

/// Wraps a collective and its non-blocking form, which `describe` has the signature of, for counts of both
/// sizes.
#define SKELCAST_WRAP_BOTH(interposer, blocking, non_blocking, describe) \
  SKELCAST_WRAP_SIZED(interposer, blocking, Blocking<describe>);         \
  SKELCAST_WRAP_SIZED(interposer, non_blocking, After<describe>)

}  // namespace skelcast::tracer
