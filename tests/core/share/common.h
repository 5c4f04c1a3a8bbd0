// What the tests of shared ranges have in common.
#pragma once

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/core/share/census.h"
#include "tests/core/support/support.h"

// The pool and remapping have one state per process, so each test gets a new process.
#define IN_NEW_PROCESS(body) \
    { \
#body, run_alone, NULL, NULL, (struct alone[]) \
        { \
            { \
                body \
            } \
        } \
    }

struct alone {
    void (*body)(void);
};

static inline void call_body(int rank, int size, void *alone)
{
    (void)rank;
    (void)size;
    ((struct alone *)alone)->body();
}

static inline void run_alone(void **state)
{
    team_run(1, call_body, *state);
}

static inline bool is_filled(const void *memory, int byte, size_t bytes)
{
    const unsigned char *at = memory;
    return bytes == 0 || (at[0] == byte && memcmp(at, at + 1, bytes - 1) == 0);
}

static inline char *map_private(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

// Returns the soft limit that was in force.
static inline rlim_t set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    assert_int_equal(getrlimit((unsigned)resource, &limit), 0);
    rlim_t old = limit.rlim_cur;
    limit.rlim_cur = value;
    assert_int_equal(setrlimit((unsigned)resource, &limit), 0);
    return old;
}

// Parent and child each overwrite the memory after the fork, and neither sees the other do so.
static inline void assert_fork_separates(char *memory, size_t bytes, void (*in_child)(char *))
{
    int written[2];
    assert_int_equal(pipe(written), 0);
    memset(memory, 'a', bytes);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        char token = 0;
        assert_int_equal(read(written[0], &token, 1), 1);
        assert_true(is_filled(memory, 'a', bytes));
        assert_int_equal(census_descriptors(), 0);
        memset(memory, 'c', bytes);
        in_child(memory);
        _exit(EXIT_SUCCESS);
    }
    memset(memory, 'p', bytes);
    assert_int_equal(write(written[1], "", 1), 1);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(is_filled(memory, 'p', bytes));
    close(written[0]);
    close(written[1]);
}
