// Operations on the private memory of a peer, at its own addresses. All are thread-safe.
//
// They take effect in the order of the calls. Operands are copied before a call returns. A result
// that is one run arrives by the time of the next flush; any other before the call returns.
#ifndef SHMWIN_QUEUE_QUEUE_H
#define SHMWIN_QUEUE_QUEUE_H

#include "shmem/atomic/stripes.h"
#include "shmem/queue/endpoint.h"

// One rank's memory in one window. It must stay in place until it has been flushed.
struct shmwin_queue {
    struct shmwin_connection *connection;
    struct shmwin_stripes *stripes;
    uintptr_t stripes_there; // the address of the peer's view of the same stripes
    uintptr_t key_bias;
};

struct shmwin_queue_job {
    enum shmwin_action action;
    enum shmwin_op op;     // SHMWIN_REPLACE for the actions that have none
    enum shmwin_type type; // SHMWIN_U8 for put and get
    // The operand of a swap is what to compare with, then the new value. A side that the action
    // does not have is not used.
    struct shmwin_cursor *target, *operand, *result;
    size_t bytes; // of the target
};

// An update advances the cursors; a put or get uses them up.
void shmwin_queue_submit(const struct shmwin_queue *queue, const struct shmwin_queue_job *job);

// A put or get of one run.
void shmwin_queue_copy(const struct shmwin_queue *queue, bool puts, uintptr_t here, uintptr_t there,
                       size_t bytes);

// The same between cursors, which it uses up.
void shmwin_queue_transfer(const struct shmwin_queue *queue, bool puts, struct shmwin_cursor *here,
                           struct shmwin_cursor *there, size_t bytes);

// Waits for the operations in the window of `stripes`: to `queue`, or to all peers if that is
// NULL. With `results_only`, just for those that fetch.
void shmwin_queue_flush(const struct shmwin_stripes *stripes, const struct shmwin_queue *queue,
                        bool results_only);

// Whether operations finish while the peer is outside MPI.
bool shmwin_queue_is_independent(const struct shmwin_queue *queue);

// As shmwin_endpoint_connect. It first drops what is left of peers that have ended.
int shmwin_queue_connect(struct shmwin_handle endpoint, int fd);

// For the host's progress engine: serves the peers, and keeps our own messages from lying about.
// Returns the number of messages served.
int shmwin_queue_progress(void);

// Between these two, no peer's operation touches this process's private memory.
void shmwin_queue_suspend(void);
void shmwin_queue_resume(void);

// Forgets all peers and pending operations, and closes the endpoint.
void shmwin_queue_stop(void);

#endif
