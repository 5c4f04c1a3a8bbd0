// The target's side of the queues: it answers calls, and watches those lanes while they are busy.
#ifndef SHMWIN_REMOTE_INBOX_H
#define SHMWIN_REMOTE_INBOX_H

// Carries out the messages that have arrived, and returns how many. Any thread may call it at any
// time; it waits for nothing but stripes.
int shmwin_inbox_serve(void);

void shmwin_inbox_reset(void);

#endif
