#include "osc_sm/mpool/export.h"

#include "osc_sm/host/mpool.h"
#include "osc_sm/mpool/foreign.h"
#include "shmem/large/helper.h"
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

struct shmwin_place shmwin_export_find(const void *base, size_t bytes)
{
    struct shmwin_place place = mpool ? mpool->place(base, bytes) : (struct shmwin_place){0};
    return shmwin_place_is_private(&place) ? shmwin_place_in_segment(base, bytes) : place;
}

// Another window may expose the same pages.
static void suspend_peers(void)
{
    shmwin_help_suspend();
    shmwin_queue_suspend();
}

static void resume_peers(void)
{
    shmwin_queue_resume();
    shmwin_help_resume();
}

struct shmwin_place shmwin_export_open(const void *base, size_t bytes, bool may_remap)
{
    if (bytes == 0)
        return (struct shmwin_place){0};
    if (mpool)
        mpool->note_window();
    struct shmwin_place place = shmwin_export_find(base, bytes);
    if (shmwin_place_is_private(&place) && may_remap &&
        !shmwin_foreign_overlaps((uintptr_t)base, (uintptr_t)base + bytes)) {
        suspend_peers();
        place = shmwin_remap_open(base, bytes, is_only_thread());
        resume_peers();
    }
    return place;
}

void shmwin_export_close(const struct shmwin_place *place)
{
    if (!shmwin_remap_made(place))
        return;
    suspend_peers();
    shmwin_remap_close(place, !shmwin_foreign_overlaps(place->start, place->end));
    resume_peers();
}
