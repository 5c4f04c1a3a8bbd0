// Opening a window where that may fail. The steps are separate so that a test can make life hard
// for some of them only.
#pragma once

#include "tests/mpi/support/window.h"

struct attempt {
    struct window window;
    MPI_Info info;
    int creation_code, attach_code;
    char messages[4096]; // what this rank printed meanwhile
};

// Collective. Gets the user's memory ready, if the kind needs any.
struct attempt attempt_prepare(MPI_Comm comm, const struct kind *kind, size_t bytes);

// Collective. Makes the creating call, and the attach of a dynamic window, and nothing else.
void attempt_create(struct attempt *attempt);

// Collective. Checks that all ranks have a window or none has, that a failure was explained and
// that the user's memory is intact. Returns whether the window is ready for use.
bool attempt_judge(struct attempt *attempt);

// Collective. Checks that some rank printed a line that matches the shell pattern.
void attempt_check_message(const struct attempt *attempt, const char *pattern);

// Collective. Gives back whatever the other steps took.
void attempt_finish(struct attempt *attempt);

// Whether the condition holds on any rank.
bool on_any_rank(MPI_Comm comm, bool condition);

// Local. The next window cannot take over the segment of the last, and so needs all its resources.
void attempt_displace_spare(void);
