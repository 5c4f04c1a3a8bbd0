#include "osc_sm/tools/check/plain.h"

#include "osc_sm/tools/check/pending.h"
#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/tools/journal/sites.h"

static void enter_in_window(struct shmwin_watched *watched, struct shmwin_strip keys, void *context)
{
    struct shmwin_access access = *(struct shmwin_access *)context;
    access.stamp = shmwin_clock_stamp(&shmwin_own_clock);
    shmwin_shadow_enter(&watched->shadow, keys, access, &shmwin_own_clock);
}

void shmwin_plain_access(enum shmwin_touch kind, uint32_t site, uintptr_t start, size_t bytes)
{
    struct shmwin_access access = shmwin_access_by_us(kind, site);
    struct shmwin_strip strip = {start, 0, bytes, 1};
    shmwin_visit_windows(strip, enter_in_window, &access);
    shmwin_pending_check(strip, access);
}

void shmwin_plain_run(uintptr_t pc, uintptr_t start, size_t bytes, bool writes)
{
    shmwin_catch_up_with_polls();
    shmwin_plain_access(writes ? SHMWIN_STORE : SHMWIN_LOAD, shmwin_site_at(pc), start, bytes);
}

static void signal_in_window(struct shmwin_watched *watched, struct shmwin_strip keys,
                             void *context)
{
    enum shmwin_signal_access access = *(enum shmwin_signal_access *)context;
    shmwin_shared_clock *word = shmwin_edge_of_word(watched, keys.at);
    shmwin_runtime->end_runs();
    shmwin_catch_up_with_polls();
    if (access == SHMWIN_BEFORE_WRITE) {
        shmwin_clock_fence(&shmwin_own_clock);
        shmwin_clock_release(&shmwin_own_clock, word);
        return;
    }
    shmwin_polls[0] = word;
    shmwin_polls[1] = shmwin_edge_of(watched, SHMWIN_EDGE_INBOUND, watched->window->rank);
    if (access == SHMWIN_AFTER_READ)
        shmwin_catch_up_with_polls();
}

void shmwin_plain_signal(uintptr_t address, enum shmwin_signal_access access)
{
    if (access == SHMWIN_THREAD_FENCE) {
        shmwin_runtime->end_runs();
        shmwin_clock_fence(&shmwin_own_clock);
    } else {
        shmwin_visit_windows((struct shmwin_strip){address, 0, 1, 1}, signal_in_window, &access);
    }
}
