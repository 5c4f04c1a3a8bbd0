// Operations on the private memory of a peer, at its own addresses. All are thread-safe.
//
// They take effect in the order of the calls. Operands are copied before a call returns. A result
// that is one run arrives by the time of the next flush; any other before the call returns.
#ifndef SHMWIN_REMOTE_REMOTE_H
#define SHMWIN_REMOTE_REMOTE_H

#include "shmem/atomic/guard.h"
#include "shmem/remote/office.h"

// One rank's memory in one window. It must stay in place until it has been flushed.
struct shmwin_remote {
    struct shmwin_link *link;
    struct shmwin_guard *guard;
    uintptr_t guard_there; // the address of the peer's view of the same guard
    uintptr_t key_bias;
};

struct shmwin_remote_job {
    enum shmwin_action action;
    enum shmwin_op op;     // SHMWIN_REPLACE for the actions that have none
    enum shmwin_type type; // SHMWIN_U8 for put and get
    // The operand of a swap is what to compare with, then the new value. A side that the action
    // does not have is not used.
    struct shmwin_cursor *target, *operand, *result;
    size_t bytes; // of the target
};

// An update advances the cursors; a put or get uses them up.
void shmwin_remote_submit(const struct shmwin_remote *remote, const struct shmwin_remote_job *job);

// A put or get of one run.
void shmwin_remote_copy(const struct shmwin_remote *remote, bool puts, uintptr_t here,
                        uintptr_t there, size_t bytes);

// The same between cursors, which it uses up.
void shmwin_remote_transfer(const struct shmwin_remote *remote, bool puts,
                            struct shmwin_cursor *here, struct shmwin_cursor *there, size_t bytes);

// Waits for the operations in the window of `guard`: to `remote`, or to all peers if that is NULL.
// With `results_only`, just for those that fetch.
void shmwin_remote_flush(const struct shmwin_guard *guard, const struct shmwin_remote *remote,
                         bool results_only);

// Whether operations finish while the peer is outside MPI.
bool shmwin_remote_is_independent(const struct shmwin_remote *remote);

// As shmwin_office_link. It first drops what is left of peers that have ended.
int shmwin_remote_link(struct shmwin_ticket office, int fd);

// For the host's progress engine: serves the peers, and keeps our own messages from lying about.
// Returns the number of messages served.
int shmwin_remote_progress(void);

// Between these two, no peer's operation touches this process's private memory.
void shmwin_remote_suspend(void);
void shmwin_remote_resume(void);

// Forgets all peers and pending operations, and closes the office.
void shmwin_remote_stop(void);

#endif
