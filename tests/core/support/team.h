// Runs a function in several forked processes, with a time limit.
#pragma once

#include <stddef.h>

enum { TEAM_SECONDS = 60 };

typedef void team_body(int rank, int size, void *context);

// Zeroed, page-aligned memory that the caller shares with the processes it forks afterwards.
void *shared_alloc(size_t bytes);
void shared_free(void *memory, size_t bytes);

// Calls `body` in `size` new processes, which may use cmocka's assertions. Fails the current test,
// and ends the other processes, as soon as one fails or crashes, or after TEAM_SECONDS.
void team_run(int size, team_body *body, void *context);

// Waits for all processes of the caller's team. It uses none of the code under test.
void team_barrier(void);
