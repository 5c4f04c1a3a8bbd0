#include "osc_sm/tools/check/accesses/verdict.h"

#include "osc_sm/tools/check/order/order.h"

static bool is_of_operation(const struct shmwin_access *access)
{
    return (access->kind >= SHMWIN_REMOTE_READ && access->kind <= SHMWIN_BUFFER_WRITE) ||
           access->kind == SHMWIN_ATOMIC_READ || access->kind == SHMWIN_ATOMIC_WRITE;
}

static bool is_polled_flag(const struct shmwin_access *load, const struct shmwin_access *write)
{
    return load->traits & SHMWIN_POLLS && write->traits & SHMWIN_ANNOUNCES;
}

// Whether a flag that we have not seen may order the two. Instrumented code shows us its flags, and
// the flag of an operation is assumed at MPI_Win_sync. In those cases only a sample leaves doubt.
static bool is_doubtful(const struct shmwin_access *a, const struct shmwin_access *b)
{
    unsigned either = a->traits | b->traits, both = a->traits & b->traits;
    if (!(either & SHMWIN_SAMPLED) &&
        (shmwin_runtime->is_instrumented || is_of_operation(a) || is_of_operation(b)))
        return false;
    return either & SHMWIN_MAY_FOLLOW_FLAG ||
           (either & SHMWIN_SAMPLED && both & SHMWIN_MAY_BE_FLAG);
}

static enum shmwin_verdict_of_check missing_order(const struct shmwin_access *earlier,
                                                  const struct shmwin_access *later,
                                                  bool has_shared_lock)
{
    if (earlier->kind >= SHMWIN_CPU_READ || later->kind >= SHMWIN_CPU_READ)
        return SHMWIN_MISSING_ATOMICITY;
    if (shmwin_rank_of_timeline(earlier->timeline) == shmwin_own_rank)
        return SHMWIN_MISSING_THREAD_ORDER;
    return has_shared_lock ? SHMWIN_MISSING_EXCLUSION : SHMWIN_MISSING_ORDER;
}

enum shmwin_verdict_of_check shmwin_verdict_on(const struct shmwin_race *race, bool has_shared_lock)
{
    const struct shmwin_access *earlier = race->earlier, *later = race->later;
    bool is_own = shmwin_rank_of_timeline(earlier->timeline) == shmwin_own_rank;
    if (earlier->kind >= SHMWIN_SHARED_HOLD)
        return SHMWIN_FALSE_NOCHECK;
    if (is_polled_flag(earlier, later) || is_polled_flag(later, earlier))
        return SHMWIN_WITHDRAWN;
    if (race->disorder == SHMWIN_NOT_FENCED)
        return is_own ? SHMWIN_WITHDRAWN : SHMWIN_MISSING_SYNC;
    if (is_doubtful(earlier, later))
        return SHMWIN_RACE_OR_FLAG;
    if (earlier->kind >= SHMWIN_ATOMIC_READ && later->kind >= SHMWIN_ATOMIC_READ)
        return SHMWIN_MISSING_LIKE_TYPES;
    if (race->disorder == SHMWIN_NOT_KNOWN)
        return missing_order(earlier, later, has_shared_lock);
    if (!is_own)
        return SHMWIN_MISSING_FLUSH_AND_ORDER;
    return earlier->kind == SHMWIN_BUFFER_READ || earlier->kind == SHMWIN_BUFFER_WRITE
               ? SHMWIN_MISSING_LOCAL_FLUSH
               : SHMWIN_MISSING_FLUSH;
}
