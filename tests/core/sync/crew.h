// Runs one test body on processes, as ranks are, and on threads, which ThreadSanitizer can check.
#pragma once

#include "tests/core/support/support.h"

#include <sched.h>
#include <stdatomic.h>

// Two entries of a cmocka group. The test hands its state to crew_run.
#define BOTH_WAYS(test) \
    {.name = #test " (processes)", .test_func = (test)}, \
    { \
        .name = #test " (threads)", .test_func = (test), .initial_state = "threads" \
    }

// As team_run. What the members share must come from shared_alloc.
void crew_run(void **state, int size, team_body *body, void *context);

// Waits with none of the code under test.
#define AWAIT(condition) \
    while (!(condition)) \
    sched_yield()
