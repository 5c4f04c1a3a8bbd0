#include "osc_sm/alloc_mem/export.h"

#include "osc_sm/alloc_mem/foreign.h"
#include "osc_sm/alloc_mem/pool.h"
#include "osc_sm/runtime/host/host.h"
#include "shmem/large/helper.h"
#include "shmem/memory/text.h"
#include "shmem/queue/queue.h"
#include "shmem/share/pool.h"
#include "shmem/share/remap.h"

static size_t hosts_threads;

static size_t count_threads(void)
{
    char status[4096];
    shmwin_read_text("/proc/self/status", status, sizeof status);
    return shmwin_number_after(status, "Threads:", 0);
}

// Many programs ask for MPI_THREAD_SINGLE and start threads anyway, so the threads are counted too.
static bool is_only_thread(void)
{
    return shmwin_host_is_single_threaded() && hosts_threads && count_threads() == hosts_threads;
}

void shmwin_export_start(void)
{
    hosts_threads = count_threads();
    shmwin_alloc_mem_start();
}

void shmwin_export_stop(void)
{
    shmwin_alloc_mem_stop();
    shmwin_remap_trim();
}

struct shmwin_file_range shmwin_export_find(const void *base, size_t bytes)
{
    struct shmwin_file_range file_range = shmwin_pool_range(base, bytes);
    return shmwin_range_is_private(&file_range) ? shmwin_range_in_segment(base, bytes) : file_range;
}

// Another window may expose the same pages, and a write to them on behalf of a peer would be lost
// while they move.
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

struct shmwin_file_range shmwin_export_open(const void *base, size_t bytes, bool may_remap)
{
    if (bytes == 0)
        return (struct shmwin_file_range){0};
    struct shmwin_file_range file_range = shmwin_export_find(base, bytes);
    if (shmwin_range_is_private(&file_range) && may_remap &&
        !shmwin_foreign_overlaps((uintptr_t)base, (uintptr_t)base + bytes)) {
        suspend_peers();
        file_range = shmwin_remap_open(base, bytes, is_only_thread());
        resume_peers();
    }
    return file_range;
}

void shmwin_export_close(const struct shmwin_file_range *file_range)
{
    if (!shmwin_remap_made(file_range))
        return;
    suspend_peers();
    shmwin_remap_close(file_range, !shmwin_foreign_overlaps(file_range->start, file_range->end));
    resume_peers();
}
