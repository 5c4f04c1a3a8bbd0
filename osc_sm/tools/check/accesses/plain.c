#include "osc_sm/tools/check/accesses/plain.h"

#include "osc_sm/tools/check/accesses/bounds.h"
#include "osc_sm/tools/check/accesses/pending.h"

static void enter_in_window(struct shmwin_watched *watched, struct shmwin_strip keys, void *context)
{
    struct shmwin_access access = *(struct shmwin_access *)context;
    access.stamp = shmwin_clock_stamp(shmwin_own_clock());
    shmwin_doubt_note_access();
    shmwin_shadow_enter(&watched->shadow, keys, access, shmwin_own_clock());
}

void shmwin_plain_access(struct shmwin_strip strip, struct shmwin_access access)
{
    shmwin_visit_windows(strip, enter_in_window, &access);
    shmwin_pending_check(strip, access);
    // The C library's string functions read a little beyond a string.
    if (!(access.traits & SHMWIN_SAMPLED) || access.kind == SHMWIN_STORE)
        shmwin_bounds_check(strip, &access);
}

// The word is kept as an atomic write, which conflicts with no other of its kind. Then the rest of
// its cache line is checked as a store, which conflicts with all that are unordered.
static void enter_hot_write(struct shmwin_watched *watched, struct shmwin_strip keys, void *site)
{
    struct shmwin_clock *clock = shmwin_own_clock();
    struct shmwin_access access = shmwin_access_by_us(SHMWIN_CPU_WRITE, *(uint32_t *)site);
    uint64_t line = keys.at / SHMWIN_LINE * SHMWIN_LINE, end = keys.at + keys.size;
    if (watched->window->flavor != MPI_WIN_FLAVOR_SHARED || end > line + SHMWIN_LINE)
        return;
    access.stamp = shmwin_clock_stamp(clock);
    shmwin_shadow_enter(&watched->hot_lines, keys, access, clock);
    access.kind = SHMWIN_STORE;
    shmwin_shadow_check(&watched->hot_lines, (struct shmwin_strip){line, 0, keys.at - line, 1},
                        access, clock);
    shmwin_shadow_check(&watched->hot_lines,
                        (struct shmwin_strip){end, 0, line + SHMWIN_LINE - end, 1}, access, clock);
}

void shmwin_plain_hot_write(uintptr_t address, size_t bytes, uint32_t site)
{
    shmwin_visit_windows((struct shmwin_strip){address, 0, bytes, 1}, enter_hot_write, &site);
}
