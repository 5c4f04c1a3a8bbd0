// Operations on the private memory of a peer, at its own addresses. All are thread-safe.
//
// They take effect in the order of the calls. Operands are copied before a call returns. A result
// that is one run arrives by the time of the next flush; any other before the call returns.
#pragma once

#include "shmem/queue/inbox.h"
#include "shmem/queue/outbox.h"

// A put or get in one copy, by process_vm_* as far as Linux allows; the rest goes through the lane.
void shmwin_queue_skip_lane(const struct shmwin_queue *queue, const struct shmwin_queue_work *work);

// An update advances the cursors; a put or get uses them up.
void shmwin_queue_submit(const struct shmwin_queue *queue, const struct shmwin_queue_work *work);

// A put or get of one run.
void shmwin_queue_copy(const struct shmwin_queue *queue, bool puts, uintptr_t here, uintptr_t there,
                       size_t bytes);

// The same by the faster way. It is complete unless this returns false, as
// shmwin_queue_try_complete may.
bool shmwin_queue_copy_now(const struct shmwin_queue *queue, bool puts, uintptr_t here,
                           uintptr_t there, size_t bytes);

// A put or get between cursors, which it uses up.
void shmwin_queue_transfer(const struct shmwin_queue *queue, bool puts, struct shmwin_cursor *here,
                           struct shmwin_cursor *there, size_t bytes);

// Waits for the operations in the window of `stripes`: to `queue`, or to all peers if that is
// NULL. With `results_only`, just for those that fetch.
void shmwin_queue_flush(const struct shmwin_stripes *stripes, const struct shmwin_queue *queue,
                        bool results_only);

// A flush of one queue that never waits for a peer outside MPI. False, with the operations still
// pending, if Linux denies process_vm_* before or during the wait.
bool shmwin_queue_try_complete(const struct shmwin_queue *queue);

// Whether operations finish while the peer is outside MPI.
bool shmwin_queue_is_independent(const struct shmwin_queue *queue);

// Makes the peer carry out all earlier operations before any of its calls returns with a later
// message. It waits only while the peer is in the host's progress.
void shmwin_queue_urge(const struct shmwin_queue *queue);

// As shmwin_endpoint_connect. It first drops what is left of peers that have ended.
int shmwin_queue_connect(struct shmwin_handle endpoint, int fd);

// For the host's progress engine: serves the peers, and drains our own messages if their target
// does not take them. Returns the number of messages served.
int shmwin_queue_progress(void);

// Whether that could do anything now.
SHMWIN_INLINE bool shmwin_queue_may_have_work(void)
{
    return shmwin_inbox_may_have_work() || shmwin_outbox_has_pending();
}

// Between these two, no peer's operation touches this process's private memory.
void shmwin_queue_suspend(void);
void shmwin_queue_resume(void);

// Forgets all peers and pending operations, and closes the endpoint.
void shmwin_queue_stop(void);
