// Calls that the MPI of a job may have, though the mpi.h that the tracer was built with does not: those of
// MPI-4, and Open MPI's extensions. Each is wrapped if the library has it. They are counted as unmodelled.
#include "tracer/wrappers/hooks.hpp"

namespace skelcast::tracer {
namespace {

/// All their arguments are integers or pointers, each passed as one word. A function ignores those beyond its
/// own.
using Word = std::uintptr_t;
using AnyCall = int(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

template <Symbol... Names>
void count_calls_of(Interposer& interposer) {
  (interposer.wrap_mpi<Names, Unmodelled, AnyCall>(), ...);
}

}  // namespace

void wrap_newer_calls(Interposer& interposer) {
  count_calls_of<"PMPI_Psend_init", "PMPI_Precv_init", "PMPI_Pready", "PMPI_Pready_list", "PMPI_Pready_range",
                 "PMPI_Parrived">(interposer);
  count_calls_of<"PMPI_Allgather_init", "PMPI_Allgatherv_init", "PMPI_Allreduce_init", "PMPI_Alltoall_init",
                 "PMPI_Alltoallv_init", "PMPI_Alltoallw_init", "PMPI_Barrier_init", "PMPI_Bcast_init",
                 "PMPI_Exscan_init", "PMPI_Gather_init", "PMPI_Gatherv_init", "PMPI_Reduce_init",
                 "PMPI_Reduce_scatter_init", "PMPI_Reduce_scatter_block_init", "PMPI_Scan_init",
                 "PMPI_Scatter_init", "PMPI_Scatterv_init", "PMPI_Neighbor_allgather_init",
                 "PMPI_Neighbor_allgatherv_init", "PMPI_Neighbor_alltoall_init",
                 "PMPI_Neighbor_alltoallv_init", "PMPI_Neighbor_alltoallw_init">(interposer);
  count_calls_of<"PMPI_Comm_create_from_group", "PMPI_Intercomm_create_from_groups",
                 "PMPI_Comm_idup_with_info", "PMPI_Session_init", "PMPI_Session_finalize">(interposer);
  count_calls_of<"PMPIX_Comm_agree", "PMPIX_Comm_iagree", "PMPIX_Comm_revoke", "PMPIX_Comm_shrink">(
      interposer);
}

}  // namespace skelcast::tracer
