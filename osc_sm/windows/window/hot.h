// All that the small paths read of a window. It needs none of Open MPI's headers.
#pragma once

#include "shmem/atomic/stripes.h"
#include "shmem/large/transfer.h"
#include "shmem/sync/lock.h"

// A target's `access`: 0, an enum shmwin_hold, or one of these.
enum { SHMWIN_ACCESS_UNCHECKED = SHMWIN_HOLD_WRITE + 1, SHMWIN_ACCESS_STARTED };

// The access epoch of the whole window. From SHMWIN_EPOCH_FENCE on, every rank may be accessed.
enum shmwin_epoch {
    SHMWIN_EPOCH_NONE,
    SHMWIN_EPOCH_AFTER_FENCE, // the first operation makes it a fence epoch
    SHMWIN_EPOCH_START,
    SHMWIN_EPOCH_LOCKS,
    SHMWIN_EPOCH_LOCKING_ALL,
    SHMWIN_EPOCH_FENCE,
    SHMWIN_EPOCH_LOCK_ALL,
};

// The targets follow it in memory, one for each rank.
struct shmwin_hot {
    alignas(SHMWIN_LINE) _Atomic uint8_t epoch;
    _Atomic uint8_t polls;      // count down to the next progress
    uint8_t lone_polls;         // the same for the unlock short cuts, which run in one thread
    uint8_t all_access;         // how MPI_Win_lock_all holds its lock, coded like `access`
    _Atomic unsigned flushable; // `ranks` while a flush has nothing to check or wait for, else 0
    unsigned direct_ranks;      // `ranks` if all targets have the direct route, else 0
    unsigned
        plain_ranks; // the same, if also only one thread calls and epochs have never overlapped
    struct shmwin_stripes stripes;
    struct shmwin_locks locks;
    int ranks;
    int locks_held; // noted apart from `epoch`, since a program may make epochs overlap
};

// One rank as a target. Offsets are bytes from its base.
struct shmwin_target {
    alignas(SHMWIN_LINE) ptrdiff_t disp_unit;
    ptrdiff_t first; // the small paths may touch the `reach` bytes from this offset on
    size_t reach;
    // Offset 0 as an address in this process and as a key for the stripes, even if it is not
    // mapped.
    uintptr_t address, key;
    struct shmwin_hot *hot;
    const struct shmwin_route *route;
    _Atomic uint8_t access;
    bool locked; // or about to be
    bool post_parity;
    bool has_base;    // MPI_Win_shared_query gives `address`, not NULL
    bool let_go;      // MPI_Win_unlock has named it in an MPI_Win_lock_all epoch
    uint16_t relocks; // MPI_Win_lock calls while the lock was held
};

_Static_assert(sizeof(struct shmwin_target) == SHMWIN_LINE, "a small operation reads one line");

// Left to itself, GCC works the address out anew for each field, in registers that it must save.
SHMWIN_INLINE struct shmwin_target *shmwin_target_of(struct shmwin_hot *hot, int rank)
{
    struct shmwin_target *target = (struct shmwin_target *)(hot + 1) + (unsigned)rank;
    __asm__("" : "+r"(target));
    return target;
}

SHMWIN_INLINE int shmwin_rank_of(const struct shmwin_target *target)
{
    return (int)(target - (const struct shmwin_target *)(target->hot + 1));
}

// A thread that uses an epoch has synchronised with the one that opened it, so these are relaxed.
SHMWIN_INLINE enum shmwin_epoch shmwin_epoch_of(const struct shmwin_hot *hot)
{
    return atomic_load_explicit(&hot->epoch, memory_order_relaxed);
}

SHMWIN_INLINE void shmwin_set_epoch(struct shmwin_hot *hot, enum shmwin_epoch epoch)
{
    atomic_store_explicit(&hot->epoch, (uint8_t)epoch, memory_order_relaxed);
}

SHMWIN_INLINE int shmwin_access_of(const struct shmwin_target *target)
{
    return atomic_load_explicit(&target->access, memory_order_relaxed);
}

SHMWIN_INLINE void shmwin_set_access(struct shmwin_target *target, int access)
{
    atomic_store_explicit(&target->access, (uint8_t)access, memory_order_relaxed);
}

SHMWIN_INLINE bool shmwin_may_access(const struct shmwin_hot *hot,
                                     const struct shmwin_target *target)
{
    return shmwin_epoch_of(hot) >= SHMWIN_EPOCH_FENCE || shmwin_access_of(target);
}

SHMWIN_INLINE bool shmwin_is_locked(const struct shmwin_hot *hot,
                                    const struct shmwin_target *target)
{
    enum shmwin_epoch epoch = shmwin_epoch_of(hot);
    return SHMWIN_LIKELY(epoch == SHMWIN_EPOCH_LOCK_ALL) ||
           (epoch == SHMWIN_EPOCH_LOCKS && shmwin_access_of(target));
}

// The test of every small path. Gives the offset of `bytes` at `disp` and a further `lb`, if they
// may be loaded and stored now. Anything else, errors included, is for the general path.
SHMWIN_INLINE bool shmwin_reach(const struct shmwin_hot *hot, const struct shmwin_target *target,
                                ptrdiff_t disp, ptrdiff_t lb, size_t bytes, uintptr_t *offset)
{
    size_t end;
    // Skipping the multiplication for the usual unit of 1 keeps its latency out of the address.
    if (SHMWIN_UNLIKELY(!shmwin_may_access(hot, target) ||
                        (SHMWIN_UNLIKELY(target->disp_unit != 1) &&
                         __builtin_mul_overflow(disp, target->disp_unit, &disp)) ||
                        __builtin_add_overflow(disp, lb, &disp)))
        return false;
    *offset = (uintptr_t)disp;
    return SHMWIN_LIKELY(!__builtin_add_overflow(*offset - (size_t)target->first, bytes, &end) &&
                         end <= target->reach);
}

// The short cuts leave operations of this size to the general path, which finds help for them.
enum { SHMWIN_TOO_LARGE = SHMWIN_LARGE_MAPPED };

// Sends all operations on the target down the general path.
SHMWIN_INLINE void shmwin_close_small_paths(struct shmwin_target *target)
{
    target->first = PTRDIFF_MIN;
    target->reach = 0;
}

SHMWIN_INLINE char *shmwin_address_in(const struct shmwin_target *target, uintptr_t offset)
{
    return (char *)(target->address + offset);
}
