#include "osc_sm/windows/setup/allocate.h"

#include "osc_sm/windows/route/route.h"
#include "osc_sm/windows/window/control.h"

#include <errno.h>

static int lay_out(struct shmwin_window *window, struct shmwin_agreement *agreement,
                   struct shmwin_stretch *stretch)
{
    size_t total = 0;
    for (int rank = 0; rank < window->hot.ranks; rank++) {
        agreement->pieces[rank].bytes = agreement->members[rank].bytes;
        if (__builtin_add_overflow(total, agreement->members[rank].bytes, &total))
            return -EOVERFLOW;
    }
    window->contiguous =
        window->flavor == MPI_WIN_FLAVOR_SHARED && !window->hints.of[SHMWIN_HINT_NONCONTIG];
    struct shmwin_layout_request request = {
        .start = shmwin_control_bytes(window->hot.ranks, total),
        .alignment = (size_t)1 << window->hints.of[SHMWIN_HINT_ALIGNMENT],
        .contiguous = window->contiguous,
    };
    return shmwin_lay_out(request, agreement->pieces, (size_t)window->hot.ranks, stretch);
}

static void describe_target(struct shmwin_window *window, int rank, struct shmwin_piece piece,
                            struct shmwin_stretch stretch)
{
    struct shmwin_target *target = &window->targets[rank];
    bool keeps_address = window->contiguous && stretch.bytes &&
                         window->hints.of[SHMWIN_HINT_ZERO_SIZE_BASE] == SHMWIN_ZERO_SIZE_ADDRESS;
    target->has_base = piece.bytes || keeps_address;
    target->address = (uintptr_t)window->segment->base + piece.offset;
    if (window->contiguous) {
        // Any rank reaches the whole run, so a byte's key cannot depend on the target.
        target->first = (ptrdiff_t)stretch.begin - (ptrdiff_t)piece.offset;
        target->reach = stretch.bytes;
        target->key = piece.offset - stretch.begin;
    } else {
        target->reach = piece.bytes;
        target->key = shmwin_stripes_bias(rank);
    }
    window->parts[rank].valid =
        (struct shmwin_span){target->first, target->first + (ptrdiff_t)target->reach};
    target->route = window->route = &shmwin_direct_route;
}

static void place_pages(struct shmwin_window *window, const struct shmwin_agreement *agreement,
                        struct shmwin_stretch stretch, const struct shmwin_budget *budget)
{
    struct shmwin_page_request request = {
        .placement = window->hints.of[SHMWIN_HINT_PLACEMENT],
        .huge_pages = window->hints.of[SHMWIN_HINT_HUGE_PAGES],
        .span = stretch,
        .ranks = (size_t)window->hot.ranks,
        .pieces = agreement->pieces,
        .localities = agreement->localities,
    };
    window->pages = shmwin_plan_pages(&request, shmwin_machine(), budget);
    window->huge_bytes =
        shmwin_place_pages(&request, &window->pages, (size_t)window->rank, window->segment->base);
}

// A page counts against the cgroup of the rank that touches it first. So where each rank has a
// cgroup of its own, the window may be as large as their limits together.
static size_t sum_cgroup_limits(const struct shmwin_agreement *agreement)
{
    size_t sum = 0;
    for (int rank = 0; rank < agreement->ranks; rank++) {
        const struct shmwin_budget *budget = &agreement->members[rank].budget;
        int first = 0;
        while (agreement->members[first].budget.cgroup != budget->cgroup)
            first++;
        if (first == rank && __builtin_add_overflow(sum, budget->total, &sum))
            return SIZE_MAX;
    }
    return sum;
}

void shmwin_survey_budgets(struct shmwin_agreement *agreement)
{
    size_t bytes = 0;
    for (int rank = 0; rank < agreement->ranks; rank++)
        bytes += shmwin_min(agreement->members[rank].bytes, SHMWIN_BUDGET_THRESHOLD);
    if (bytes < SHMWIN_BUDGET_THRESHOLD)
        return;
    struct shmwin_member own;
    memcpy(&own, &agreement->members[agreement->rank], sizeof own);
    agreement->budget = own.budget = shmwin_budget();
    shmwin_agreement_share(agreement, &own);
    agreement->budget.total = shmwin_min(sum_cgroup_limits(agreement), own.budget.machine_total);
    if (agreement->budget.total == own.budget.machine_total)
        agreement->budget.cgroup = 0;
}

int shmwin_allocate(struct shmwin_window *window, struct shmwin_agreement *agreement, int fd)
{
    struct shmwin_stretch stretch;
    int error = lay_out(window, agreement, &stretch);
    if (!error && stretch.bytes >= SHMWIN_BUDGET_THRESHOLD)
        error = shmwin_budget_admit(&agreement->budget, stretch.bytes);
    if (!error)
        error = shmwin_control_map(window, fd, agreement->members[0].file.id, stretch.end,
                                   stretch.alignment);
    if (!error)
        error = shmwin_control_attach(window, stretch.bytes, agreement->localities);
    if (error)
        return error;
    for (int rank = 0; rank < window->hot.ranks; rank++)
        describe_target(window, rank, agreement->pieces[rank], stretch);
    place_pages(window, agreement, stretch, &agreement->budget);
    return 0;
}
