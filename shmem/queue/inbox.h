// The target's side of the queues: it answers calls, and watches those lanes while they are busy.
#pragma once

#include "shmem/queue/endpoint.h"

// Carries out the messages that have arrived, and returns how many. Any thread may call it at any
// time; it waits for nothing but stripes.
int shmwin_inbox_serve(void);

// Between these two, no thread serves and no other is between them.
void shmwin_inbox_hold(void);
void shmwin_inbox_let_go(void);

void shmwin_inbox_forget(const struct shmwin_connection *connection);
void shmwin_inbox_reset(void);
