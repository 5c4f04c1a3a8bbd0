// What the synchronisation calls share.
#ifndef SHMWIN_EPOCH_H
#define SHMWIN_EPOCH_H

#include "osc_sm/config/message.h"
#include "osc_sm/window/window.h"

// A thread that uses an epoch has synchronised with the one that opened it, so these are relaxed.
SHMWIN_INLINE enum shmwin_epoch shmwin_epoch_of(const struct shmwin_window *window)
{
    return atomic_load_explicit(&window->epoch, memory_order_relaxed);
}

SHMWIN_INLINE void shmwin_set_epoch(struct shmwin_window *window, enum shmwin_epoch epoch)
{
    atomic_store_explicit(&window->epoch, (uint8_t)epoch, memory_order_relaxed);
}

SHMWIN_INLINE int shmwin_access_of(const struct shmwin_peer *peer)
{
    return atomic_load_explicit(&peer->access, memory_order_relaxed);
}

SHMWIN_INLINE void shmwin_set_access(struct shmwin_peer *peer, int access)
{
    atomic_store_explicit(&peer->access, (uint8_t)access, memory_order_relaxed);
}

SHMWIN_INLINE bool shmwin_may_access(const struct shmwin_window *window,
                                     const struct shmwin_peer *peer)
{
    return shmwin_epoch_of(window) >= SHMWIN_EPOCH_FENCE || shmwin_access_of(peer);
}

SHMWIN_INLINE bool shmwin_is_locked(const struct shmwin_window *window,
                                    const struct shmwin_peer *peer)
{
    enum shmwin_epoch epoch = shmwin_epoch_of(window);
    return SHMWIN_LIKELY(epoch == SHMWIN_EPOCH_LOCK_ALL) ||
           (epoch == SHMWIN_EPOCH_LOCKS && shmwin_access_of(peer));
}

// The standard's rules for epochs. Breaking one of the first few has a harmless meaning.
enum shmwin_rule {
    SHMWIN_RULE_ACCESS,
    SHMWIN_RULE_REQUEST,
    SHMWIN_RULE_FLUSH,
    SHMWIN_RULE_UNLOCK,
    SHMWIN_RULE_OVERLAP,
    SHMWIN_RULE_FREE,
    SHMWIN_RULE_REOPEN,
    SHMWIN_RULE_CLOSE,
};

enum { SHMWIN_NO_TARGET = -1 };

// For a call that breaks `rule`. MPI_SUCCESS if it is to go ahead: with checks off, or after a
// warning. Otherwise MPI_ERR_RMA_SYNC, with a message.
int shmwin_break_rule(struct shmwin_window *window, const char *call, enum shmwin_rule rule,
                      int target);

// Sets the epoch from what is open, which may be several things if the program bends the rules. The
// caller holds the window's mutex.
void shmwin_derive_epoch(struct shmwin_window *window);

// For a call that opens an access epoch while another is open.
int shmwin_overlap_epochs(struct shmwin_window *window, const char *call);

// For fence and free. Only a fence may close a fence's epoch.
SHMWIN_INLINE bool shmwin_is_between_epochs(const struct shmwin_window *window, bool closes_fence)
{
    enum shmwin_epoch epoch = shmwin_epoch_of(window);
    return !window->exposed &&
           (epoch <= SHMWIN_EPOCH_AFTER_FENCE || (closes_fence && epoch == SHMWIN_EPOCH_FENCE));
}

// Ends whatever access epochs are open, for MPI_Win_free: other ranks may be waiting for that.
void shmwin_end_start_epoch(struct shmwin_window *window);
void shmwin_end_lock_epochs(struct shmwin_window *window);

// These wait for queued operations. Direct ones are done when their call returns.
SHMWIN_INLINE void shmwin_complete_to(struct shmwin_window *window, int target, bool results_only)
{
    if (SHMWIN_UNLIKELY(window->has_queues) && target != window->rank)
        shmwin_queue_flush(&window->stripes, &window->exposures[target].queue, results_only);
    else if (SHMWIN_UNLIKELY(window->has_queues))
        shmwin_queue_progress();
}

SHMWIN_INLINE void shmwin_complete_all(struct shmwin_window *window)
{
    if (SHMWIN_UNLIKELY(window->has_queues))
        shmwin_queue_flush(&window->stripes, NULL, false);
}

// A program that opens another epoch in a fence's may never fence again.
SHMWIN_INLINE void shmwin_complete_fence_epoch(struct shmwin_window *window)
{
    if (SHMWIN_UNLIKELY(shmwin_epoch_of(window) == SHMWIN_EPOCH_FENCE))
        shmwin_complete_all(window);
}

#endif
