// The general path of every communication call: all checks, datatypes, routes and layers.
#pragma once

#include "osc_sm/windows/route/operation.h"

// From an entry point's `win`, `rank` and `disp`.
#define SHMWIN_CALL(call_name, call_action, ...) \
    { \
        .name = (call_name), .action = (call_action), .window = shmwin_window_of(win), \
        .rank = rank, .disp = disp, __VA_ARGS__ \
    }

int shmwin_issue(const struct shmwin_call *call);

// These two begin and end a call with a request, which is complete at once.
int shmwin_check_request(const struct shmwin_call *call, MPI_Request *request);
int shmwin_finish_request(const struct shmwin_call *call, int status, MPI_Request *request);
