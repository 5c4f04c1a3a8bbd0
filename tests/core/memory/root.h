// A root directory with a made-up /proc and /sys, for tests of what reads them.
#pragma once

#include "tests/core/support/support.h"

// A test for which `root_put` starts from an empty directory.
#define IN_NEW_ROOT(test) cmocka_unit_test_setup_teardown(test, root_make, root_remove)

int root_make(void **state);
int root_remove(void **state);

// Writes a file, and the directories that lead to it. `name` is a printf format.
void root_put(const char *text, const char *name, ...) __attribute__((format(printf, 2, 3)));

// Has a new process that sees nothing else fill in `bytes` at `result`. Skips the test if that is
// not allowed.
void root_ask(void (*ask)(void *result), void *result, size_t bytes);
