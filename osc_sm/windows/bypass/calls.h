// The calls that libshmwin_bypass.so defines, for preload/jumps.h.
#pragma once

// clang-format off
#define SHMWIN_BYPASS_CALLS(X) \
    X(Put, 8) \
    X(Get, 8) \
    X(Accumulate, 9) \
    X(Fetch_and_op, 7) \
    X(Compare_and_swap, 7) \
    X(Win_flush, 2) \
    X(Win_flush_local, 2) \
    X(Win_flush_all, 1) \
    X(Win_flush_local_all, 1) \
    X(Win_sync, 1)
// clang-format on
