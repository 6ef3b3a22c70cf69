// Every function that the shim exports, but for MPI_Init and MPI_Init_thread. Included by trampolines.S.
// tests/tracer checks this list against mpi.h and against what the tracer wraps.

// Files
libc_symbols read pread pread64 readv preadv preadv64 __read_chk __pread_chk __pread64_chk write pwrite pwrite64
libc_symbols writev pwritev pwritev64 fsync fdatasync close dup2 dup3

// Streams
libc_symbols fread fread_unlocked __fread_chk fgets __fgets_chk fwrite fwrite_unlocked fputs fprintf vfprintf
libc_symbols __fprintf_chk __vfprintf_chk fflush fclose pclose freopen freopen64

// The end of a run
mpi_symbols Finalize Abort

// Point to point
mpi_symbols Send Bsend Rsend Ssend Isend Ibsend Irsend Issend Recv Irecv Sendrecv Sendrecv_replace Send_init
mpi_symbols Bsend_init Rsend_init Ssend_init Recv_init Start Startall Probe Iprobe Mprobe Improbe Mrecv Imrecv

// Completion
mpi_symbols Wait Waitall Waitany Waitsome Test Testall Testany Testsome Request_get_status Request_free Cancel
mpi_symbols Buffer_detach

// Collectives
mpi_symbols Barrier Bcast Reduce Allreduce Scan Exscan Reduce_scatter Reduce_scatter_block Gather Gatherv Scatter
mpi_symbols Scatterv Allgather Allgatherv Alltoall Alltoallv Alltoallw Neighbor_allgather Neighbor_allgatherv
mpi_symbols Neighbor_alltoall Neighbor_alltoallv Neighbor_alltoallw Ibarrier Ibcast Ireduce Iallreduce Iscan Iexscan
mpi_symbols Ireduce_scatter Ireduce_scatter_block Igather Igatherv Iscatter Iscatterv Iallgather Iallgatherv
mpi_symbols Ialltoall Ialltoallv Ialltoallw Ineighbor_allgather Ineighbor_allgatherv Ineighbor_alltoall
mpi_symbols Ineighbor_alltoallv Ineighbor_alltoallw

// Communicators
mpi_symbols Comm_dup Comm_dup_with_info Comm_idup Comm_split Comm_split_type Comm_create Comm_create_group
mpi_symbols Cart_create Cart_sub Graph_create Dist_graph_create Dist_graph_create_adjacent Intercomm_create
mpi_symbols Intercomm_merge Comm_free Comm_disconnect

// MPI-IO
mpi_symbols File_open File_close File_sync File_seek File_seek_shared File_set_view File_set_size File_preallocate
mpi_symbols File_set_atomicity File_set_info File_read File_read_at File_read_all File_read_at_all File_read_shared
mpi_symbols File_read_ordered File_iread File_iread_at File_iread_all File_iread_at_all File_iread_shared
mpi_symbols File_read_all_begin File_read_all_end File_read_at_all_begin File_read_at_all_end
mpi_symbols File_read_ordered_begin File_read_ordered_end File_write File_write_at File_write_all File_write_at_all
mpi_symbols File_write_shared File_write_ordered File_iwrite File_iwrite_at File_iwrite_all File_iwrite_at_all
mpi_symbols File_iwrite_shared File_write_all_begin File_write_all_end File_write_at_all_begin File_write_at_all_end
mpi_symbols File_write_ordered_begin File_write_ordered_end

// Only counted
mpi_symbols Put Get Accumulate Get_accumulate Fetch_and_op Compare_and_swap Rput Rget Raccumulate Rget_accumulate
mpi_symbols Win_create Win_create_dynamic Win_allocate Win_allocate_shared Win_free Win_set_info Win_fence Win_post
mpi_symbols Win_start Win_complete Win_wait Win_test Win_lock Win_lock_all Win_unlock Win_unlock_all Win_flush
mpi_symbols Win_flush_all Win_flush_local Win_flush_local_all Win_sync Comm_spawn Comm_spawn_multiple Comm_accept
mpi_symbols Comm_connect Comm_join Publish_name Unpublish_name Lookup_name
