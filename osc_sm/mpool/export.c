#include "osc_sm/mpool/export.h"

#include "osc_sm/host/mpool.h"
#include "osc_sm/mpool/foreign.h"
#include "shmem/memory/text.h"
#include "shmem/queue/queue.h"
#include "shmem/share/remap.h"

static const struct shmwin_mpool *mpool;
static size_t hosts_threads;

static size_t count_threads(void)
{
    char status[4096];
    shmwin_read_text("/proc/self/status", status, sizeof status);
    return shmwin_number_after(status, "Threads:", 0);
}

// Many programs ask for one thread and start more.
static bool is_only_thread(void)
{
    return shmwin_host_is_single_threaded() && hosts_threads && count_threads() == hosts_threads;
}

void shmwin_export_start(enum shmwin_pool_use use)
{
    hosts_threads = count_threads();
    mpool = use == SHMWIN_POOL_NEVER ? NULL : shmwin_host_find_mpool();
    if (mpool)
        mpool->start(use == SHMWIN_POOL_ON_DEMAND);
}

void shmwin_export_stop(void)
{
    if (mpool)
        mpool->stop();
    mpool = NULL;
    shmwin_remap_trim();
}

struct shmwin_place shmwin_export_open(const void *base, size_t bytes, bool may_remap)
{
    struct shmwin_place place = {0};
    if (bytes == 0)
        return place;
    if (mpool)
        place = mpool->place(base, bytes);
    if (shmwin_place_is_private(&place))
        place = shmwin_place_in_segment(base, bytes);
    if (shmwin_place_is_private(&place) && may_remap &&
        !shmwin_foreign_overlaps((uintptr_t)base, (uintptr_t)base + bytes)) {
        shmwin_queue_suspend(); // another window may expose the same pages through the queue
        place = shmwin_remap_open(base, bytes, is_only_thread());
        shmwin_queue_resume();
    }
    return place;
}

void shmwin_export_close(const struct shmwin_place *place)
{
    if (!shmwin_remap_made(place))
        return;
    shmwin_queue_suspend();
    shmwin_remap_close(place, !shmwin_foreign_overlaps(place->start, place->end));
    shmwin_queue_resume();
}
