// The origin's side of the queues: which lane goes where, what is pending on it, and the wait for
// it.
#ifndef SHMWIN_REMOTE_OUTBOX_H
#define SHMWIN_REMOTE_OUTBOX_H

#include "shmem/remote/remote.h"

// Where a message's result goes: to a run, or through a cursor whose owner waits for it.
struct shmwin_delivery {
    char *run;
    struct shmwin_cursor *cursor;
};

// A message that has room in a lane. Its holder has the outbox to itself until it posts.
struct shmwin_draft {
    struct shmwin_book *book;
    struct shmwin_payload payload;
};

// May wait for a lane, or for room in it.
struct shmwin_draft shmwin_outbox_draft(const struct shmwin_remote *remote,
                                        struct shmwin_message message,
                                        struct shmwin_delivery delivery);
void shmwin_outbox_post(struct shmwin_draft draft);

// Drafts and posts a put of one run, of no more than a chunk.
void shmwin_outbox_put(const struct shmwin_remote *remote, uintptr_t target, const void *origin,
                       size_t bytes);

// Whether the peer has ignored our last call, and we have been standing in for it.
bool shmwin_outbox_finds_away(const struct shmwin_remote *remote);

bool shmwin_outbox_can_stand_in(const struct shmwin_remote *remote);

// A put or get with process_vm_*, behind all that is pending. Returns how many bytes it has moved,
// and leaves the cursors as they are.
size_t shmwin_outbox_bypass(const struct shmwin_remote *remote,
                            const struct shmwin_remote_job *job);

// As shmwin_remote_flush.
void shmwin_outbox_flush(const struct shmwin_guard *guard, const struct shmwin_remote *remote,
                         bool results_only);

// Moves on the lanes that have stood still since the last nudge. It never waits for a peer.
void shmwin_outbox_nudge(void);

// For a link with nothing pending.
void shmwin_outbox_forget(const struct shmwin_link *link);

void shmwin_outbox_reset(void);

#endif
