// Keeps an operation ahead of its origin's later messages, where only the target can carry it out.
//
// With one thread that is simple: the host's progress takes in the messages and then serves the
// inbox, before any call returns. With several, a call may return with a message that another
// thread has just taken in. So threads serve the inbox both before and after the host's transports,
// and count themselves in between. An origin that finds none there may go on, since the next one
// serves it first. Otherwise it waits, and that thread serves it on leaving.
#pragma once

#include "shmem/queue/endpoint.h"

// For the host's progress engine, before and after its transports. They return the number of
// messages served, and do nothing unless a peer that is denied process_vm_* has connected.
int shmwin_ordering_enter(void);
int shmwin_ordering_leave(void);

// For an origin that has just rung the doorbell. The load pairs with the updates in ordering.c.
SHMWIN_INLINE bool shmwin_ordering_needs_wait(const struct shmwin_endpoint *target)
{
    return atomic_load(&target->threads_in_progress) > 0;
}
