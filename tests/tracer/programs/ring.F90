! The ring scenario, through whichever of the three Fortran bindings the build selects.
program ring
#if defined(USE_MPI_F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: request
#elif defined(USE_MPI)
  use mpi
  implicit none
  integer :: request
#else
  implicit none
  include 'mpif.h'
  integer :: request
#endif
  integer :: rank, ranks, step, total, error
  integer, volatile :: received

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  do step = 0, 9
    call MPI_Irecv(received, 1, MPI_INTEGER, modulo(rank - 1, ranks), 7, MPI_COMM_WORLD, request, error)
    call MPI_Send(step, 1, MPI_INTEGER, modulo(rank + 1, ranks), 7, MPI_COMM_WORLD, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    call MPI_Allreduce(received, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  if (total /= 9 * ranks) error stop 99
  if (rank == 0) print '(a)', 'ring done'
  call MPI_Finalize(error)
end program ring
