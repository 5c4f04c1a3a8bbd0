// The calls that libshmwin_check.so defines, with the numbers of their arguments, for
// preload/jumps.h. What each does is in ../calls/, where the compiler holds it to mpi.h.
#pragma once

// clang-format off
#define SHMWIN_CALLS_WITH_COUNTS(X, form) \
    X(Send##form, 6) \
    X(Bsend##form, 6) \
    X(Rsend##form, 6) \
    X(Ssend##form, 6) \
    X(Isend##form, 7) \
    X(Ibsend##form, 7) \
    X(Irsend##form, 7) \
    X(Issend##form, 7) \
    X(Send_init##form, 7) \
    X(Bsend_init##form, 7) \
    X(Rsend_init##form, 7) \
    X(Ssend_init##form, 7) \
    X(Recv##form, 7) \
    X(Irecv##form, 7) \
    X(Recv_init##form, 7) \
    X(Sendrecv##form, 12) \
    X(Sendrecv_replace##form, 9) \
    X(Allreduce##form, 6) \
    X(Allgather##form, 7) \
    X(Allgatherv##form, 8) \
    X(Alltoall##form, 7) \
    X(Alltoallv##form, 9) \
    X(Alltoallw##form, 9) \
    X(Reduce_scatter##form, 6) \
    X(Reduce_scatter_block##form, 6) \
    X(Bcast##form, 5) \
    X(Scatter##form, 8) \
    X(Scatterv##form, 9) \
    X(Reduce##form, 7) \
    X(Gather##form, 8) \
    X(Gatherv##form, 9) \
    X(Scan##form, 6) \
    X(Exscan##form, 6) \
    X(Iallreduce##form, 7) \
    X(Iallgather##form, 8) \
    X(Iallgatherv##form, 9) \
    X(Ialltoall##form, 8) \
    X(Ialltoallv##form, 10) \
    X(Ialltoallw##form, 10) \
    X(Ireduce_scatter##form, 7) \
    X(Ireduce_scatter_block##form, 7) \
    X(Ibcast##form, 6) \
    X(Iscatter##form, 9) \
    X(Iscatterv##form, 10) \
    X(Ireduce##form, 8) \
    X(Igather##form, 9) \
    X(Igatherv##form, 10) \
    X(Iscan##form, 7) \
    X(Iexscan##form, 7) \
    X(Ineighbor_allgather##form, 8) \
    X(Ineighbor_allgatherv##form, 9) \
    X(Ineighbor_alltoall##form, 8) \
    X(Ineighbor_alltoallv##form, 10) \
    X(Ineighbor_alltoallw##form, 10) \
    X(Neighbor_allgather##form, 7) \
    X(Neighbor_allgatherv##form, 8) \
    X(Neighbor_alltoall##form, 7) \
    X(Neighbor_alltoallv##form, 9) \
    X(Neighbor_alltoallw##form, 9) \
    X(Win_create##form, 6) \
    X(Win_allocate##form, 6) \
    X(Win_allocate_shared##form, 6) \
    X(Mrecv##form, 5) \
    X(Imrecv##form, 5) \
    X(File_read##form, 5) \
    X(File_read_all##form, 5) \
    X(File_read_shared##form, 5) \
    X(File_read_ordered##form, 5) \
    X(File_read_at##form, 6) \
    X(File_read_at_all##form, 6) \
    X(File_write##form, 5) \
    X(File_write_all##form, 5) \
    X(File_write_shared##form, 5) \
    X(File_write_ordered##form, 5) \
    X(File_write_at##form, 6) \
    X(File_write_at_all##form, 6)

#define SHMWIN_CALLS_OF_MPI_3(X) \
    SHMWIN_CALLS_WITH_COUNTS(X, ) \
    X(Probe, 4) \
    X(Iprobe, 5) \
    X(Mprobe, 5) \
    X(Improbe, 6) \
    X(Start, 1) \
    X(Startall, 2) \
    X(Request_free, 1) \
    X(Cancel, 1) \
    X(Wait, 2) \
    X(Test, 3) \
    X(Request_get_status, 3) \
    X(Waitany, 4) \
    X(Testany, 5) \
    X(Waitall, 3) \
    X(Testall, 4) \
    X(Waitsome, 5) \
    X(Testsome, 5) \
    X(Barrier, 1) \
    X(Ibarrier, 2) \
    X(Comm_idup, 3) \
    X(Comm_dup, 2) \
    X(Comm_dup_with_info, 3) \
    X(Comm_split, 4) \
    X(Comm_split_type, 5) \
    X(Comm_create, 3) \
    X(Comm_create_group, 4) \
    X(Intercomm_create, 6) \
    X(Intercomm_merge, 3) \
    X(Cart_create, 6) \
    X(Cart_sub, 3) \
    X(Graph_create, 6) \
    X(Dist_graph_create, 9) \
    X(Dist_graph_create_adjacent, 10) \
    X(File_open, 5) \
    X(File_close, 1) \
    X(File_sync, 1) \
    X(File_set_view, 6) \
    X(Win_create_dynamic, 3) \
    X(Win_free, 1) \
    X(Win_fence, 2) \
    X(Win_post, 3) \
    X(Win_start, 3) \
    X(Win_complete, 1) \
    X(Win_wait, 1) \
    X(Win_test, 2) \
    X(Win_lock, 4) \
    X(Win_unlock, 2) \
    X(Win_lock_all, 2) \
    X(Win_unlock_all, 1) \
    X(Win_flush, 2) \
    X(Win_flush_all, 1) \
    X(Win_flush_local, 2) \
    X(Win_flush_local_all, 1) \
    X(Win_sync, 1) \
    X(Comm_spawn, 8) \
    X(Comm_spawn_multiple, 9) \
    X(Comm_accept, 5) \
    X(Comm_connect, 5) \
    X(Comm_join, 2) \
    X(Finalize, 0)

#define SHMWIN_CALLS_OF_MPI_4_WITH_COUNTS(X, form) \
    X(Isendrecv##form, 12) \
    X(Isendrecv_replace##form, 9)

#define SHMWIN_CALLS_OF_MPI_4(X) \
    SHMWIN_CALLS_OF_MPI_4_WITH_COUNTS(X, ) \
    X(Pready, 2) \
    X(Pready_range, 3) \
    X(Pready_list, 3) \
    X(Parrived, 3)
// clang-format on

#define SHMWIN_CHECKED_CALLS(X) SHMWIN_CALLS_OF_MPI_3(X) SHMWIN_CALLS_OF_MPI_4(X)

// These are in a library of their own, which is loaded only where MPI has them: some bindings call
// such a function wherever it is defined.
#define SHMWIN_CHECKED_WIDE_CALLS(X) \
    SHMWIN_CALLS_WITH_COUNTS(X, _c) SHMWIN_CALLS_OF_MPI_4_WITH_COUNTS(X, _c)
