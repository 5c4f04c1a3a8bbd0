// Ends the benchmark: a time is worth nothing once anything is wrong.
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline _Noreturn void fail(const char *problem, const char *subject)
{
    fprintf(stderr, "rmabench: %s: %s\n", problem, subject);
    exit(EXIT_FAILURE);
}

static inline void *allocated(void *memory)
{
    if (!memory)
        fail("cannot allocate", "out of memory");
    return memory;
}
