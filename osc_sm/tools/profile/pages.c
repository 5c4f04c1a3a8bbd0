#include "osc_sm/tools/profile/pages.h"

#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/tools/journal/windows.h"
#include "osc_sm/tools/profile/page_probe.h"
#include "osc_sm/tools/profile/record.h"

#include <numa.h>
#include <sched.h>

enum {
    SAMPLES = 512,
    LEAST_IDLE_BYTES = 16 << 10,
    TIMED_PART = 16, // so that measuring faults takes far less than the window's own did
    QUICK_SAMPLES = 16,
    MOST_LOOKS = 256,
};

struct pages {
    struct shmwin_layer layer;
    struct shmwin_page_record *record;
    size_t bytes;                   // of all ranks
    struct shmwin_page_range range; // of all ranks
    unsigned looks_left;            // it is on the list while there are any
    bool was_filled_by_others;
    LIST_ENTRY(pages) link;
};

// It guards the list, and the journal's page records.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, pages) unfilled;

static bool is_wanted(const struct shmwin_window *window)
{
    return shmwin_is_profiling() && shmwin_flavor_allocates(window->flavor);
}

static void create(struct shmwin_layer *layer, struct shmwin_window *window)
{
    struct pages *pages = (struct pages *)layer;
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (int rank = 0; rank < window->hot.ranks; rank++) {
        size_t bytes = window->parts[rank].bytes;
        pages->bytes += bytes;
        start = bytes ? shmwin_min(start, window->targets[rank].address) : start;
        end = bytes ? shmwin_max(end, window->targets[rank].address + bytes) : end;
    }
    if (pages->bytes)
        pages->range = shmwin_pages_within(start, end - start, shmwin_page_size());
    pages->record = &shmwin_journal->window[shmwin_journal_window(window->flavor)].pages;
    if (pages->bytes < SHMWIN_LEAST_TABLE_BYTES || window->hot.ranks == 1)
        return;
    pthread_mutex_lock(&mutex);
    pages->looks_left = MOST_LOOKS;
    LIST_INSERT_HEAD(&unfilled, pages, link);
    pthread_mutex_unlock(&mutex);
}

// The caller has the mutex.
static void stop_looking(struct pages *pages)
{
    if (pages->looks_left)
        LIST_REMOVE(pages, link);
    pages->looks_left = 0;
}

void shmwin_pages_look_for_filled(void)
{
    pthread_mutex_lock(&mutex);
    for (struct pages *pages = LIST_FIRST(&unfilled), *next; pages; pages = next) {
        next = LIST_NEXT(pages, link);
        bool is_filled = shmwin_share_resident(pages->range, QUICK_SAMPLES) > 0.9;
        pages->was_filled_by_others = is_filled && shmwin_share_mapped(pages->range, SAMPLES) < 0.1;
        if (is_filled || pages->looks_left == 1)
            stop_looking(pages);
        else
            pages->looks_left--;
    }
    pthread_mutex_unlock(&mutex);
}

static uint64_t part_of(size_t bytes, double share)
{
    return (uint64_t)((double)bytes * share);
}

// A neighbour's touch makes a whole page resident, so only pages within the piece tell of idleness.
static void survey_own_piece(const struct shmwin_window *window, struct shmwin_page_record *found)
{
    uintptr_t start = window->targets[window->rank].address;
    size_t bytes = window->parts[window->rank].bytes;
    struct shmwin_page_range pages = shmwin_pages_within(start, bytes, shmwin_page_size()),
                             inner = shmwin_pages_within(start, bytes, found->page_bytes);
    found->bytes = bytes;
    found->huge_bytes = window->huge_bytes;
    found->touched_bytes = pages.count ? part_of(bytes, shmwin_share_resident(pages, SAMPLES)) : 0;
    if (inner.count * inner.page_bytes >= LEAST_IDLE_BYTES &&
        shmwin_share_resident(inner, SAMPLES) == 0) {
        found->idle_ranks = 1;
        found->idle_bytes = bytes;
    }
}

// A rank counts as a user if it has touched half of an equal share.
static void survey_use(const struct pages *pages, int ranks, struct shmwin_page_record *found)
{
    size_t span = pages->range.count * pages->range.page_bytes;
    double shares[SHMWIN_MOST_NUMA_NODES] = {0},
           mapped = shmwin_share_mapped(pages->range, SAMPLES);
    int own_node = numa_node_of_cpu(sched_getcpu());
    found->numa_nodes = (uint32_t)shmwin_max(shmwin_machine()->numa_nodes, own_node > 0 ? 2 : 1);
    shmwin_share_by_node(pages->range, SAMPLES, shares, SHMWIN_MOST_NUMA_NODES);
    found->used_bytes = part_of(span, mapped);
    for (int node = 0; node < SHMWIN_MOST_NUMA_NODES; node++) {
        found->used_on_node[node] = part_of(span, shares[node]);
        found->remote_bytes += node == own_node ? 0 : found->used_on_node[node];
    }
    found->users = 2 * mapped * ranks >= 1;
    if (found->users && own_node >= 0 && own_node < SHMWIN_MOST_NUMA_NODES)
        found->users_on_node[own_node] = 1;
    found->latecomers = found->users && pages->was_filled_by_others;
    found->filler =
        mapped > 0.9 && !pages->was_filled_by_others ? shmwin_journal->rank : SHMWIN_NOBODY;
}

// Linux tells unprivileged processes neither the address nor the time of a fault. So each page is
// charged what one costs here: its first touch to its owner, and its mapping to each user.
static uint64_t estimate_fault_ns(const struct pages *pages, const struct shmwin_window *window,
                                  const struct shmwin_page_record *found)
{
    struct shmwin_fault_costs costs = shmwin_measure_faults(
        shmwin_max(pages->bytes / TIMED_PART, shmwin_page_size()), window->pages.huge_bytes > 0);
    double huge = (double)shmwin_min(window->pages.huge_bytes, pages->bytes) / (double)pages->bytes;
    double touch = huge * costs.first_touch_huge + (1 - huge) * (costs.first_touch - costs.mapping);
    return part_of(found->touched_bytes, touch > 0 ? touch : 0) +
           part_of(found->used_bytes, (1 - huge) * costs.mapping);
}

static struct shmwin_page_record survey(const struct pages *pages,
                                        const struct shmwin_window *window)
{
    const struct shmwin_machine *machine = shmwin_machine();
    struct shmwin_page_record found = {
        .window_bytes = pages->bytes,
        .page_bytes = window->pages.huge_bytes ? shmwin_huge_page_size() : shmwin_page_size(),
        .reason = window->pages.reason,
        .is_shared = window->flavor == MPI_WIN_FLAVOR_SHARED,
        .is_spread =
            window->pages.placement == SHMWIN_PLACEMENT_INTERLEAVE || machine->has_memory_policy,
        .windows = window->rank == 0,
        .ranks = 1};
    survey_own_piece(window, &found);
    survey_use(pages, window->hot.ranks, &found);
    found.fault_ns = estimate_fault_ns(pages, window, &found);
    return found;
}

// A survey takes milliseconds. So of the windows of one record, only one that is twice as
// large as the last is surveyed, and the others are taken to be used like it.
static void note_use(struct shmwin_layer *layer, struct shmwin_window *window)
{
    struct pages *pages = (struct pages *)layer;
    struct shmwin_page_record *record = pages->record;
    if (!pages->range.count)
        return;
    pthread_mutex_lock(&mutex);
    uint64_t earlier_ns = record->all_fault_ns;
    if (pages->bytes >= 2 * record->window_bytes)
        *record = survey(pages, window);
    record->all_fault_ns =
        earlier_ns + part_of(record->fault_ns, (double)pages->bytes / (double)record->window_bytes);
    pthread_mutex_unlock(&mutex);
}

static void discard(struct shmwin_layer *layer)
{
    pthread_mutex_lock(&mutex);
    stop_looking((struct pages *)layer);
    pthread_mutex_unlock(&mutex);
}

const struct shmwin_layer_class shmwin_pages_layer = {.bytes = sizeof(struct pages),
                                                      .is_wanted = is_wanted,
                                                      .create = create,
                                                      .free = note_use,
                                                      .discard = discard};
