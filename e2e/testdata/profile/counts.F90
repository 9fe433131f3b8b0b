! Known traffic for three ranks, through the binding that USE_MPIF, USE_MPI or USE_MPI_F08 selects. counts.c is its twin.
program counts
#if defined(USE_MPI_F08)
  use mpi_f08
  implicit none
  type(MPI_Comm) :: pair
  type(MPI_Request) :: requests(2), again
#else
#if defined(USE_MPI)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: pair, requests(2), again
#endif
  integer :: rank, next, previous, i, e
  double precision :: out(1000), in(1000)

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  next = mod(rank + 1, 3)
  previous = mod(rank + 2, 3)
  out = 1

  do i = 1, 7
    call MPI_Irecv(in, 1000, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, requests(1), e)
    call MPI_Isend(out, 100, MPI_DOUBLE_PRECISION, next, 1, MPI_COMM_WORLD, requests(2), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
  end do
  do i = 1, 5
    call MPI_Sendrecv_replace(out, 2, MPI_DOUBLE_PRECISION, next, 2, previous, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
  end do
  call MPI_Send(out, 9, MPI_DOUBLE_PRECISION, MPI_PROC_NULL, 3, MPI_COMM_WORLD, e)

  call MPI_Send_init(out, 4, MPI_DOUBLE_PRECISION, next, 4, MPI_COMM_WORLD, again, e)
  do i = 1, 3
    call MPI_Start(again, e)
    call MPI_Recv(in, 4, MPI_DOUBLE_PRECISION, previous, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    call MPI_Wait(again, MPI_STATUS_IGNORE, e)
  end do
  call MPI_Request_free(again, e)

  do i = 1, 4
    call MPI_Allreduce(MPI_IN_PLACE, out, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, e)
  end do
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 6, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, e)
  call MPI_Alltoall(out, 10, MPI_DOUBLE_PRECISION, in, 10, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, e)
  call MPI_Barrier(MPI_COMM_WORLD, e)

  ! The second communicator is likely to get the first one's handle.
  do i = 1, 2
    call MPI_Comm_split(MPI_COMM_WORLD, merge(1, 0, rank == i), 0, pair, e)
    call MPI_Bcast(out, 50, MPI_DOUBLE_PRECISION, 0, pair, e)
    call MPI_Comm_free(pair, e)
  end do

  if (rank == 0) print '(a,i0)', 'sum ', nint(out(1))
  call MPI_Finalize(e)
end program
