// The target's side of the queues. It answers the doorbell, and then keeps polling the lanes that
// it was called about for as long as they are busy.
#pragma once

#include "shmem/queue/endpoint.h"

extern _Atomic size_t shmwin_watched_lanes __attribute__((visibility("hidden")));

SHMWIN_INLINE bool shmwin_inbox_may_have_work(void)
{
    const struct shmwin_endpoint *endpoint = shmwin_own_endpoint;
    return endpoint && (atomic_load_explicit(&endpoint->doorbell, memory_order_relaxed) ||
                        atomic_load_explicit(&shmwin_watched_lanes, memory_order_relaxed));
}

// Carries out the messages that have arrived, and returns how many. Any thread may call it at any
// time; it waits for nothing but stripes.
int shmwin_inbox_serve(void);

// The same, but it waits for a thread that is serving, so none of those messages is left undone.
int shmwin_inbox_serve_in_turn(void);

// These take and release the inbox's mutex, so that no message is carried out between them.
void shmwin_inbox_hold(void);
void shmwin_inbox_let_go(void);

void shmwin_inbox_forget(const struct shmwin_connection *connection);
void shmwin_inbox_reset(void);
