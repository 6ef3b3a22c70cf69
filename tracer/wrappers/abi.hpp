// All that the wrappers must know of an ABI beyond what its mpi.h declares.
#pragma once

#include <mpi.h>

#include <cstdint>

#include "trace/mpi_setup.hpp"
#include "tracer/recorder/types.hpp"

namespace skelcast::tracer {

/// Open MPI's handles are pointers, as is MPICH's for a file.
template <class Object>
[[nodiscard]] Handle handle_of(Object* object) {
  return Handle{reinterpret_cast<std::uintptr_t>(object)};
}

[[nodiscard]] inline Handle handle_of(int object) { return Handle{static_cast<std::uint32_t>(object)}; }

// A status's own fields are part of each ABI. MPI_Get_count is slower, and stops at 2 GiB.
#ifdef OPEN_MPI

inline constexpr trace::MpiAbi kAbi = trace::MpiAbi::open_mpi;
inline constexpr bool kExchangeHasStatus = true;

[[nodiscard]] inline std::uint64_t bytes_in(const MPI_Status& status) { return status._ucount; }
[[nodiscard]] inline bool was_cancelled(const MPI_Status& status) { return status._cancelled != 0; }

#else

inline constexpr trace::MpiAbi kAbi = trace::MpiAbi::mpich;
/// Some releases leave the status of MPI_Isendrecv unset.
inline constexpr bool kExchangeHasStatus = false;

[[nodiscard]] inline std::uint64_t bytes_in(const MPI_Status& status) {
  const std::uint64_t high = static_cast<std::uint32_t>(status.count_hi_and_cancelled) >> 1U;
  return high << 32U | static_cast<std::uint32_t>(status.count_lo);
}
[[nodiscard]] inline bool was_cancelled(const MPI_Status& status) {
  return (status.count_hi_and_cancelled & 1) != 0;
}

#endif

}  // namespace skelcast::tracer
