#include "osc_sm/windows/setup/allocate.h"

#include "osc_sm/runtime/host/launcher.h"
#include "osc_sm/windows/route/route.h"
#include "osc_sm/windows/window/control.h"

#include <errno.h>

// A loop that runs one element too far must not reach our state, or that of a window next to this
// one. So the data has a page of the file to spare on either side.
static size_t spare_bytes(size_t data_bytes)
{
    return data_bytes ? shmwin_page_size() : 0;
}

static int lay_out(struct shmwin_window *window, struct shmwin_roster *roster,
                   struct shmwin_page_request *pages)
{
    size_t total = 0;
    for (int rank = 0; rank < window->hot.ranks; rank++) {
        roster->pieces[rank].bytes = roster->members[rank].bytes;
        if (__builtin_add_overflow(total, roster->members[rank].bytes, &total))
            return -EOVERFLOW;
    }
    window->contiguous =
        window->flavor == MPI_WIN_FLAVOR_SHARED && !window->hints.of[SHMWIN_HINT_NONCONTIG];
    size_t start = shmwin_control_bytes(window->hot.ranks, total) + spare_bytes(total);
    struct shmwin_layout_request request = {
        .start = shmwin_is_private(window) ? 0 : start,
        .alignment = (size_t)1 << window->hints.of[SHMWIN_HINT_ALIGNMENT],
        .contiguous = window->contiguous,
    };
    *pages = (struct shmwin_page_request){
        .placement = window->hints.of[SHMWIN_HINT_PLACEMENT],
        .huge_pages = window->hints.of[SHMWIN_HINT_HUGE_PAGES],
        .rank = (size_t)window->rank,
        .ranks = (size_t)window->hot.ranks,
        .pieces = roster->pieces,
        .is_launched_on_one_node = shmwin_machine()->numa_nodes > 1 && window->hot.ranks > 1 &&
                                   shmwin_host_binds_to_one_numa_node(),
    };
    return shmwin_lay_out(request, roster->pieces, pages->ranks, &pages->span);
}

static size_t file_bytes(struct shmwin_stretch span)
{
    return shmwin_round_up(span.end, shmwin_page_size()) + spare_bytes(span.bytes);
}

struct shmwin_stretch shmwin_file_needed(struct shmwin_window *window, struct shmwin_roster *roster)
{
    struct shmwin_page_request pages;
    if (lay_out(window, roster, &pages) != 0)
        return (struct shmwin_stretch){.end = SIZE_MAX};
    pages.span.end = file_bytes(pages.span);
    return pages.span;
}

bool shmwin_is_large(const struct shmwin_roster *roster)
{
    size_t bytes = 0;
    for (int rank = 0; rank < roster->ranks; rank++)
        bytes += shmwin_min(roster->members[rank].bytes, SHMWIN_BUDGET_THRESHOLD);
    return bytes >= SHMWIN_BUDGET_THRESHOLD;
}

// The number of processes among which the memory for huge pages is divided. By default that is all
// the job's ranks on the node. With shmwin_huge_pages=true it is only the window's ranks.
static size_t count_sharers(const struct shmwin_page_request *pages)
{
    bool is_asked = pages->huge_pages == SHMWIN_HUGE_PAGES_TRUE;
    return shmwin_max(pages->ranks, is_asked ? 0 : (size_t)shmwin_host_ranks_on_node());
}

bool shmwin_offer_memory(struct shmwin_window *window, struct shmwin_roster *roster,
                         struct shmwin_member *own)
{
    struct shmwin_page_request pages;
    if (lay_out(window, roster, &pages) != 0 || pages.huge_pages == SHMWIN_HUGE_PAGES_FALSE ||
        !shmwin_huge_bytes_in(&pages))
        return false;
    if (shmwin_is_private(window)) {
        if (pages.huge_pages == SHMWIN_HUGE_PAGES_AUTO &&
            pages.span.bytes < SHMWIN_PRIVATE_HUGE_THRESHOLD)
            return false;
        own->huge_offer = shmwin_huge_private_offer();
    }
    struct shmwin_budget budget = shmwin_recent_budget();
    own->huge_allowance = shmwin_huge_allowance(&budget, pages.huge_pages, count_sharers(&pages));
    return true;
}

// A page counts against the cgroup of the rank that touches it first, and any rank may touch them
// all. So each gives no more than the one with the least allowance.
static void plan_pages(struct shmwin_window *window, const struct shmwin_roster *roster,
                       const struct shmwin_page_request *pages)
{
    const struct shmwin_member *members = roster->members;
    size_t least = SIZE_MAX;
    for (int rank = 0; rank < roster->ranks; rank++)
        least = shmwin_min(least, members[rank].huge_allowance);
    window->pages =
        shmwin_plan_pages(pages, shmwin_machine(), members[0].huge_offer, least * pages->ranks);
    window->huge_debt = window->pages.huge_bytes / pages->ranks;
    if (window->huge_debt)
        shmwin_huge_draw(window->huge_debt);
}

// Open MPI's own component refuses what /dev/shm cannot hold, and leaves private memory to malloc.
// Like it, we ignore the cgroup's limit: a window may be far larger than what is touched of it.
static bool is_beyond_machine(const struct shmwin_window *window, size_t bytes)
{
    return bytes >= SHMWIN_BUDGET_THRESHOLD && !window->segment && !shmwin_is_private(window) &&
           bytes > shmwin_recent_budget().machine_total;
}

static int take_private_memory(struct shmwin_window *window, struct shmwin_stretch span)
{
    window->huge_bytes = window->pages.huge_bytes;
    int error = shmwin_control_allocate(window, shmwin_control_bytes(1, span.bytes));
    return error ? error : shmwin_private_allocate(span, &window->pages, &window->private_block);
}

static int map_shared_memory(struct shmwin_window *window, const struct shmwin_page_request *pages,
                             int fd, uint64_t id)
{
    int error = shmwin_control_map(window, fd, id, file_bytes(pages->span), pages->span.alignment);
    if (!error)
        window->huge_bytes = shmwin_place_pages(pages, &window->pages, window->segment);
    return error;
}

static void describe_target(struct shmwin_window *window, int rank, struct shmwin_piece piece,
                            struct shmwin_stretch span)
{
    struct shmwin_target *target = &window->targets[rank];
    bool keeps_address = window->contiguous && span.bytes &&
                         window->hints.of[SHMWIN_HINT_ZERO_SIZE_BASE] == SHMWIN_ZERO_SIZE_ADDRESS;
    char *base = shmwin_is_private(window) ? window->private_block.base : window->segment->base;
    target->has_base = piece.bytes || keeps_address;
    target->address = (uintptr_t)base + piece.offset;
    if (window->contiguous) {
        // Any rank reaches the whole run, so a byte's key cannot depend on the target.
        target->first = (ptrdiff_t)span.begin - (ptrdiff_t)piece.offset;
        target->reach = span.bytes;
        target->key = piece.offset - span.begin;
    } else {
        target->reach = piece.bytes;
        target->key = shmwin_stripes_bias(rank);
    }
    window->parts[rank].valid =
        (struct shmwin_span){target->first, target->first + (ptrdiff_t)target->reach};
    target->route = window->route = &shmwin_direct_route;
}

int shmwin_allocate(struct shmwin_window *window, struct shmwin_roster *roster, int fd)
{
    struct shmwin_page_request pages;
    int error = lay_out(window, roster, &pages);
    if (!error && is_beyond_machine(window, pages.span.bytes))
        error = -ENOSPC;
    if (error)
        return error;
    plan_pages(window, roster, &pages);
    error = shmwin_is_private(window)
                ? take_private_memory(window, pages.span)
                : map_shared_memory(window, &pages, fd, roster->members[0].file.id);
    if (!error)
        error = shmwin_control_attach(window, pages.span.bytes, roster->localities);
    for (int rank = 0; !error && rank < window->hot.ranks; rank++)
        describe_target(window, rank, roster->pieces[rank], pages.span);
    return error;
}
