// Info objects in one line, and the proof that shmwin serves a window.
#pragma once

#include "tests/mpi/support/check.h"

#include <stdlib.h>

struct hint {
    char value[MPI_MAX_INFO_VAL + 1]; // empty if the key is absent
};

#define CHECK_HINT(win, key, expected) check_hint(__FILE__, __LINE__, win, key, expected)
// With SHMWIN_TEST_STOCK set it demands the opposite, to see what another component makes of a
// test.
#define CHECK_SERVED(win) \
    CHECK_THAT(!hint_of_window(win, "shmwin_version").value[0] == !!getenv("SHMWIN_TEST_STOCK"), \
               "the wrong component serves the window")

// A new info object from "key=value;key=value". NULL gives an empty one.
MPI_Info hints_create(const char *settings);

struct hint hint_of_info(MPI_Info info, const char *key);
struct hint hint_of_window(MPI_Win win, const char *key);

void check_hint(const char *file, int line, MPI_Win win, const char *key, const char *expected);
