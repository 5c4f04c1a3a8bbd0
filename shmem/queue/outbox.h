// The origin's side of the queues: which lane goes where, what is pending on it, and the wait for
// it.
#pragma once

#include "shmem/queue/work.h"

// Where a message's result goes: to a run, or through a cursor whose owner waits for it.
struct shmwin_destination {
    char *run;
    struct shmwin_cursor *cursor;
};

// A message that has room in a lane. Its holder has the outbox to itself until it posts.
struct shmwin_draft {
    struct shmwin_sender *sender;
    struct shmwin_payload payload;
};

// May wait for a lane, or for room in it.
struct shmwin_draft shmwin_outbox_draft(const struct shmwin_queue *queue,
                                        struct shmwin_message message,
                                        struct shmwin_destination destination);
void shmwin_outbox_post(struct shmwin_sender *sender);

// Drafts and posts a put of one run, of no more than a chunk.
void shmwin_outbox_put(const struct shmwin_queue *queue, uintptr_t target, const void *origin,
                       size_t bytes);

// Whether the peer has ignored our last call, and we have been draining the lane for it.
bool shmwin_outbox_finds_away(const struct shmwin_queue *queue);

// Copies one run with process_vm_*, if nothing is pending. False if the copy is still to be made.
bool shmwin_outbox_try_vm_copy(const struct shmwin_queue *queue, bool puts, uintptr_t here,
                               uintptr_t there, size_t bytes);

bool shmwin_outbox_can_drain(const struct shmwin_queue *queue);

// As shmwin_queue_try_complete.
bool shmwin_outbox_try_complete(const struct shmwin_queue *queue);

// As shmwin_queue_urge.
void shmwin_outbox_urge(const struct shmwin_queue *queue);

// A put, a get or an update as vm_update.h allows, with process_vm_*, behind all that is pending.
// Returns how many bytes it has done, and leaves the cursors as they are.
size_t shmwin_outbox_skip_lane(const struct shmwin_queue *queue,
                               const struct shmwin_queue_work *work);

// As shmwin_queue_flush.
void shmwin_outbox_flush(const struct shmwin_stripes *stripes, const struct shmwin_queue *queue,
                         bool results_only);

extern _Atomic uint32_t shmwin_pending_lanes __attribute__((visibility("hidden")));

// Whether any message of this process may still be undone. It pairs with the count's last store.
SHMWIN_INLINE bool shmwin_outbox_has_pending(void)
{
    return atomic_load_explicit(&shmwin_pending_lanes, memory_order_acquire);
}

// Drains the lanes that have made no progress since the last nudge. It never waits for a peer.
void shmwin_outbox_nudge(void);

// For a connection with nothing pending.
void shmwin_outbox_forget(const struct shmwin_connection *connection);

void shmwin_outbox_reset(void);
