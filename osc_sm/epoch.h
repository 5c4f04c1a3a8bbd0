// What the synchronisation calls share.
#ifndef SHMWIN_EPOCH_H
#define SHMWIN_EPOCH_H

#include "osc_sm/message.h"
#include "osc_sm/window.h"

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

// MPI_ERR_RMA_SYNC, with a message that ends in the window's state. With checks off, MPI_SUCCESS.
SHMWIN_COLD int shmwin_refuse_epoch(const struct shmwin_window *window, const char *call,
                                    const char *problem);

// The same, for a call that needs an epoch of the given `kind` on `target`.
SHMWIN_COLD int shmwin_refuse_target(const struct shmwin_window *window, const char *call,
                                     const char *kind, int target);

// For fence and free. Only a fence may close a fence's epoch.
SHMWIN_INLINE int shmwin_require_no_epoch(const struct shmwin_window *window, const char *call,
                                          bool closes_fence)
{
    enum shmwin_epoch epoch = shmwin_epoch_of(window);
    if (!window->exposed &&
        (epoch <= SHMWIN_EPOCH_AFTER_FENCE || (closes_fence && epoch == SHMWIN_EPOCH_FENCE)))
        return MPI_SUCCESS;
    return shmwin_refuse_epoch(window, call, "an epoch must be closed first");
}

// These wait for queued operations. Direct ones are done when their call returns.
SHMWIN_INLINE void shmwin_complete_to(struct shmwin_window *window, int target, bool results_only)
{
    if (SHMWIN_UNLIKELY(window->has_queues) && target != window->rank)
        shmwin_remote_flush(&window->guard, &window->exposures[target].remote, results_only);
    else if (SHMWIN_UNLIKELY(window->has_queues))
        shmwin_remote_progress();
}

SHMWIN_INLINE void shmwin_complete_all(struct shmwin_window *window)
{
    if (SHMWIN_UNLIKELY(window->has_queues))
        shmwin_remote_flush(&window->guard, NULL, false);
}

#endif
