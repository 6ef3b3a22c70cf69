// Calls that the MPI of a job may have, though the mpi.h that the tracer was built with does not: those of
// MPI-4, and each MPI's extensions. Each is wrapped if the library has it. They are counted as unmodelled.
#include "tracer/wrappers/hooks.hpp"

namespace skelcast::tracer {
namespace {

template <Symbol... Names>
void count_calls_of(Interposer& interposer) {
  (interposer.wrap_mpi<Names, Unmodelled, AnyCall>(), ...);
}

#ifdef OPEN_MPI

void wrap_extensions(Interposer& interposer) {
  count_calls_of<
      "PMPIX_Barrier_init", "PMPIX_Allgather_init", "PMPIX_Allgatherv_init", "PMPIX_Allreduce_init",
      "PMPIX_Alltoall_init", "PMPIX_Alltoallv_init", "PMPIX_Alltoallw_init", "PMPIX_Bcast_init",
      "PMPIX_Exscan_init", "PMPIX_Gather_init", "PMPIX_Gatherv_init", "PMPIX_Reduce_init",
      "PMPIX_Reduce_scatter_init", "PMPIX_Reduce_scatter_block_init", "PMPIX_Scan_init", "PMPIX_Scatter_init",
      "PMPIX_Scatterv_init", "PMPIX_Neighbor_allgather_init", "PMPIX_Neighbor_allgatherv_init",
      "PMPIX_Neighbor_alltoall_init", "PMPIX_Neighbor_alltoallv_init", "PMPIX_Neighbor_alltoallw_init">(
      interposer);
}

#else

void wrap_extensions(Interposer& interposer) {
  count_calls_of<
      "PMPI_Allgather_init_c", "PMPI_Allgatherv_init_c", "PMPI_Allreduce_init_c", "PMPI_Alltoall_init_c",
      "PMPI_Alltoallv_init_c", "PMPI_Alltoallw_init_c", "PMPI_Bcast_init_c", "PMPI_Exscan_init_c",
      "PMPI_Gather_init_c", "PMPI_Gatherv_init_c", "PMPI_Reduce_init_c", "PMPI_Reduce_scatter_init_c",
      "PMPI_Reduce_scatter_block_init_c", "PMPI_Scan_init_c", "PMPI_Scatter_init_c", "PMPI_Scatterv_init_c",
      "PMPI_Neighbor_allgather_init_c", "PMPI_Neighbor_allgatherv_init_c", "PMPI_Neighbor_alltoall_init_c",
      "PMPI_Neighbor_alltoallv_init_c", "PMPI_Neighbor_alltoallw_init_c">(interposer);
  count_calls_of<"PMPIX_Send_enqueue", "PMPIX_Recv_enqueue", "PMPIX_Isend_enqueue", "PMPIX_Irecv_enqueue",
                 "PMPIX_Wait_enqueue", "PMPIX_Waitall_enqueue", "PMPIX_Allreduce_enqueue",
                 "PMPIX_Send_enqueue_c", "PMPIX_Recv_enqueue_c", "PMPIX_Isend_enqueue_c",
                 "PMPIX_Irecv_enqueue_c", "PMPIX_Allreduce_enqueue_c">(interposer);
  count_calls_of<"PMPIX_Stream_comm_create", "PMPIX_Stream_comm_create_multiplex", "PMPIX_Stream_send",
                 "PMPIX_Stream_recv", "PMPIX_Stream_isend", "PMPIX_Stream_irecv", "PMPIX_Stream_send_c",
                 "PMPIX_Stream_recv_c", "PMPIX_Stream_isend_c", "PMPIX_Stream_irecv_c",
                 "PMPIX_Threadcomm_init", "PMPIX_Threadcomm_start", "PMPIX_Threadcomm_finish",
                 "PMPIX_Threadcomm_free">(interposer);
  count_calls_of<"PMPIX_Put_notify", "PMPIX_Get_notify", "PMPIX_Put_notify_c", "PMPIX_Get_notify_c",
                 "PMPIX_Win_create_notify", "PMPIX_Win_free_notify">(interposer);
}

#endif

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
  count_calls_of<"PMPI_Buffer_flush", "PMPI_Buffer_iflush", "PMPI_Comm_flush_buffer",
                 "PMPI_Comm_iflush_buffer", "PMPI_Comm_detach_buffer", "PMPI_Comm_detach_buffer_c",
                 "PMPI_Session_flush_buffer", "PMPI_Session_iflush_buffer", "PMPI_Session_detach_buffer",
                 "PMPI_Session_detach_buffer_c">(interposer);
  count_calls_of<"PMPI_Request_get_status_all", "PMPI_Request_get_status_any",
                 "PMPI_Request_get_status_some">(interposer);
  wrap_extensions(interposer);
}

}  // namespace skelcast::tracer
