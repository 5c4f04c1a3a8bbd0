// Names a deadlock: every rank of the job has been in one call that waits for others, and has been
// polling there, for longer than the messages under way can take. The ranks notice that themselves,
// in Open MPI's progress engine.
#pragma once

#include "shmem/base.h"

enum shmwin_waiting {
    SHMWIN_RETURNS, // without waiting for another rank
    SHMWIN_WAITS,
    SHMWIN_WAITS_FOR_SYSTEM, // too: for the launcher, say. That all ranks do is no deadlock.
};

// False, after a message, if there is no memory.
bool shmwin_deadlock_start(void);
void shmwin_deadlock_stop(void);

void shmwin_deadlock_begin_call(const char *name, enum shmwin_waiting waiting);
void shmwin_deadlock_end_call(void);

// The current call may have to wait for this many bytes to be moved.
void shmwin_deadlock_expect(size_t bytes);

// So may any call, for those of requests that have not ended: by 1 or -1.
void shmwin_deadlock_count_request(size_t bytes, int change);

// From now on, a rank may be waiting for something outside the job, such as a file or a child.
void shmwin_deadlock_rule_out(void);
