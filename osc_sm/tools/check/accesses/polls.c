#include "osc_sm/tools/check/accesses/polls.h"

#include "osc_sm/tools/check/order/findings.h"

enum { LONGEST_FLAG = 8, MOST_FLAGS = 4 };

struct loads {
    size_t count;
    struct load {
        uintptr_t address;
        uint32_t site;
    } of[MOST_FLAGS];
};

// One for each of the rank's clocks.
static struct poller {
    bool has_accessed, has_news; // since the last reset; news are accesses that are complete
    bool is_in_sync, ends_with_load;
    bool is_spinning;
    struct loads before, now; // of single words: before the last MPI_Win_sync, and since
} pollers[SHMWIN_MOST_TIMELINES];

static struct poller *own_poller(void)
{
    return &pollers[shmwin_own_clock_index()];
}

// We cannot tell who has set the flag, but it has called MPI_Win_sync or a flush before.
static void assume_flag_was_set(void)
{
    shmwin_order_assume();
    shmwin_clock_fence(shmwin_own_clock());
}

static void mark_as_polling(uint32_t site)
{
    struct shmwin_party_to_race party = shmwin_own_party(SHMWIN_LOAD, site);
    shmwin_finding_add(shmwin_finding_of(0, SHMWIN_POLLING_LOOP, party, party));
}

// The compiler may have given the loop's first turn an instruction of its own.
static void note_load(struct poller *poller, struct load load)
{
    for (size_t i = 0; i < poller->before.count; i++) {
        if (poller->before.of[i].address == load.address) {
            mark_as_polling(poller->before.of[i].site);
            mark_as_polling(load.site);
        }
    }
    if (poller->now.count < MOST_FLAGS)
        poller->now.of[poller->now.count++] = load;
}

uint8_t shmwin_polls_note_run(const struct shmwin_run *run)
{
    struct poller *poller = own_poller();
    bool is_word = run->is_single && run->strip.size <= LONGEST_FLAG;
    if (poller->is_spinning) // the loop may have ended without a further MPI_Win_sync
        assume_flag_was_set();
    poller->is_spinning = false;
    poller->has_accessed = true;
    if (shmwin_touch_writes(run->kind)) {
        poller->before.count = 0;
        return is_word && poller->has_news ? SHMWIN_ANNOUNCES : 0;
    }
    if (!is_word || run->kind != SHMWIN_LOAD)
        return 0;
    note_load(poller, (struct load){run->strip.at, run->site});
    poller->ends_with_load |= run->is_latest && poller->is_in_sync;
    return poller->is_in_sync ? SHMWIN_POLLS : 0;
}

uint8_t shmwin_polls_note_operation(bool writes, size_t bytes)
{
    struct poller *poller = own_poller();
    poller->has_accessed = true;
    return writes && bytes <= LONGEST_FLAG && poller->has_news ? SHMWIN_ANNOUNCES : 0;
}

void shmwin_polls_begin_sync(void)
{
    own_poller()->is_in_sync = true;
}

void shmwin_polls_end_sync(void)
{
    struct poller *poller = own_poller();
    if (poller->ends_with_load) {
        assume_flag_was_set();
        poller->is_spinning = true;
    }
    if (poller->now.count)
        poller->before = poller->now;
    poller->now.count = 0;
    poller->is_in_sync = poller->ends_with_load = false;
}

void shmwin_polls_note_completion(void)
{
    own_poller()->has_news |= own_poller()->has_accessed;
}

void shmwin_polls_reset(void)
{
    *own_poller() = (struct poller){0};
}
