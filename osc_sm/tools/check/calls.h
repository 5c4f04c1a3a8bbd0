// The calls that libshmwin_check.so defines, for preload/jumps.h. The third column names the
// handler in entries.c, and the others are the places of its arguments, from 0, as that handler
// needs them.
#pragma once

// clang-format off
#define SHMWIN_CALLS_WITH_COUNTS(X, form) \
    X(Send##form, 6, send_now, 0) \
    X(Bsend##form, 6, send_now, 0) \
    X(Rsend##form, 6, send_now, 0) \
    X(Ssend##form, 6, send_now, SYNCHRONOUS) \
    X(Isend##form, 7, send_later, 0) \
    X(Ibsend##form, 7, send_later, 0) \
    X(Irsend##form, 7, send_later, 0) \
    X(Issend##form, 7, send_later, SYNCHRONOUS) \
    X(Send_init##form, 7, plan_send, 0) \
    X(Bsend_init##form, 7, plan_send, 0) \
    X(Rsend_init##form, 7, plan_send, 0) \
    X(Ssend_init##form, 7, plan_send, SYNCHRONOUS) \
    X(Recv##form, 7, receive_now, 0) \
    X(Irecv##form, 7, receive_later, 0) \
    X(Recv_init##form, 7, receive_later, PERSISTENT) \
    X(Sendrecv##form, 12, exchange, 5, 10) \
    X(Sendrecv_replace##form, 9, exchange, 0, 7) \
    X(Allreduce##form, 6, among_all, 5) \
    X(Allgather##form, 7, among_all, 6) \
    X(Allgatherv##form, 8, among_all, 7) \
    X(Alltoall##form, 7, among_all, 6) \
    X(Alltoallv##form, 9, among_all, 8) \
    X(Alltoallw##form, 9, among_all, 8) \
    X(Reduce_scatter##form, 6, among_all, 5) \
    X(Reduce_scatter_block##form, 6, among_all, 5) \
    X(Bcast##form, 5, from_root, 4) \
    X(Scatter##form, 8, from_root, 7) \
    X(Scatterv##form, 9, from_root, 8) \
    X(Reduce##form, 7, to_root, 6) \
    X(Gather##form, 8, to_root, 7) \
    X(Gatherv##form, 9, to_root, 8) \
    X(Scan##form, 6, upwards, 5) \
    X(Exscan##form, 6, upwards, 5) \
    X(Iallreduce##form, 7, assume_later, 6) \
    X(Iallgather##form, 8, assume_later, 7) \
    X(Iallgatherv##form, 9, assume_later, 8) \
    X(Ialltoall##form, 8, assume_later, 7) \
    X(Ialltoallv##form, 10, assume_later, 9) \
    X(Ialltoallw##form, 10, assume_later, 9) \
    X(Ireduce_scatter##form, 7, assume_later, 6) \
    X(Ireduce_scatter_block##form, 7, assume_later, 6) \
    X(Ibcast##form, 6, assume_later, 5) \
    X(Iscatter##form, 9, assume_later, 8) \
    X(Iscatterv##form, 10, assume_later, 9) \
    X(Ireduce##form, 8, assume_later, 7) \
    X(Igather##form, 9, assume_later, 8) \
    X(Igatherv##form, 10, assume_later, 9) \
    X(Iscan##form, 7, assume_later, 6) \
    X(Iexscan##form, 7, assume_later, 6) \
    X(Ineighbor_allgather##form, 8, assume_later, 7) \
    X(Ineighbor_allgatherv##form, 9, assume_later, 8) \
    X(Ineighbor_alltoall##form, 8, assume_later, 7) \
    X(Ineighbor_alltoallv##form, 10, assume_later, 9) \
    X(Ineighbor_alltoallw##form, 10, assume_later, 9) \
    X(Neighbor_allgather##form, 7, assume, 0) \
    X(Neighbor_allgatherv##form, 8, assume, 0) \
    X(Neighbor_alltoall##form, 7, assume, 0) \
    X(Neighbor_alltoallv##form, 9, assume, 0) \
    X(Neighbor_alltoallw##form, 9, assume, 0) \
    X(Win_create##form, 6, construct, 4) \
    X(Win_allocate##form, 6, construct, 3) \
    X(Win_allocate_shared##form, 6, construct, 3) \
    X(Isendrecv##form, 12, exchange_later, 11) \
    X(Isendrecv_replace##form, 9, exchange_later, 8)

#define SHMWIN_CHECKED_CALLS(X) \
    SHMWIN_CALLS_WITH_COUNTS(X, ) \
    X(Probe, 4, probe, 0, 3) \
    X(Iprobe, 5, probe, 3, 4) \
    X(Mprobe, 5, probe_and_take, 0, 4) \
    X(Improbe, 6, probe_and_take, 3, 5) \
    X(Start, 1, start_one, 0) \
    X(Startall, 2, start_all, 0) \
    X(Request_free, 1, give_up, 0) \
    X(Cancel, 1, give_up, STAYS) \
    X(Wait, 2, finish_one, 0, 1) \
    X(Test, 3, finish_one, 1, 2) \
    X(Request_get_status, 3, peek, 0) \
    X(Waitany, 4, finish_any, 3) \
    X(Testany, 5, finish_any, 4) \
    X(Waitall, 3, finish_all, 0, 2) \
    X(Testall, 4, finish_all, 2, 3) \
    X(Waitsome, 5, finish_some, 0) \
    X(Testsome, 5, finish_some, 0) \
    X(Barrier, 1, among_all, 0) \
    X(Ibarrier, 2, assume_later, 1) \
    X(Comm_idup, 3, assume_later, 2) \
    X(Comm_dup, 2, construct, 0) \
    X(Comm_dup_with_info, 3, construct, 0) \
    X(Comm_split, 4, construct, 0) \
    X(Comm_split_type, 5, construct, 0) \
    X(Comm_create, 3, construct, 0) \
    X(Comm_create_group, 4, assume, 0) \
    X(Intercomm_create, 6, assume, 0) \
    X(Intercomm_merge, 3, assume, 0) \
    X(Cart_create, 6, construct, 0) \
    X(Cart_sub, 3, construct, 0) \
    X(Graph_create, 6, construct, 0) \
    X(Dist_graph_create, 9, construct, 0) \
    X(Dist_graph_create_adjacent, 10, construct, 0) \
    X(File_open, 5, construct, 0) \
    X(File_close, 1, assume, 0) \
    X(File_sync, 1, assume, 0) \
    X(File_set_view, 6, assume, 0) \
    X(Win_create_dynamic, 3, construct, 1) \
    X(Win_free, 1, free_window, 0) \
    X(Win_fence, 2, on_window, 1) \
    X(Win_post, 3, on_window, 2) \
    X(Win_start, 3, on_window, 2) \
    X(Win_complete, 1, on_window, 0) \
    X(Win_wait, 1, on_window, 0) \
    X(Win_test, 2, on_window, 0) \
    X(Win_lock, 4, on_window, 3) \
    X(Win_unlock, 2, on_window, 1) \
    X(Win_lock_all, 2, on_window, 1) \
    X(Win_unlock_all, 1, on_window, 0) \
    X(Win_flush, 2, on_window, 1) \
    X(Win_flush_all, 1, on_window, 0) \
    X(Win_flush_local, 2, on_window, 1) \
    X(Win_flush_local_all, 1, on_window, 0) \
    X(Win_sync, 1, on_window, 0) \
    X(Pready, 2, assume, 0) \
    X(Pready_range, 3, assume, 0) \
    X(Pready_list, 3, assume, 0) \
    X(Parrived, 3, assume, 0)
// clang-format on

// These are in a library of their own, which is loaded only where MPI has them: some bindings call
// such a function wherever it is defined.
#define SHMWIN_CHECKED_WIDE_CALLS(X) SHMWIN_CALLS_WITH_COUNTS(X, _c)
