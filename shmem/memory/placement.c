#include "shmem/memory/placement.h"

#include "shmem/memory/collapse.h"
#include "shmem/memory/policy.h"

// Huge pages commit memory. Unasked, those of all windows together take at most this part of what
// is available, and one rank spends its time on at most this many bytes.
#define AUTO_MEMORY_DIVISOR 16
#define AUTO_BYTES_PER_RANK ((size_t)1 << 30)

// The part of the file that one rank sees to.
struct share {
    size_t begin, end; // whole pages
    int32_t node;      // to prefer, or -1
    size_t huge_begin, huge_bytes;
};

// What the ranks' localities say about their NUMA nodes.
struct seating {
    bool several_nodes; // two ranks are bound to different ones
    bool any_unbound;
    bool any_bound_owner; // of a piece that is not empty
};

static struct seating survey(const struct shmwin_page_request *request)
{
    struct seating seating = {0};
    int32_t seen = -1;
    for (size_t rank = 0; rank < request->ranks; rank++) {
        int32_t node = request->localities[rank].numa;
        if (node < 0) {
            seating.any_unbound = true;
            continue;
        }
        seating.several_nodes |= seen >= 0 && node != seen;
        seating.any_bound_owner |= request->pieces[rank].bytes > 0;
        seen = node;
    }
    return seating;
}

static struct shmwin_page_plan plan_nodes(const struct shmwin_page_request *request,
                                          const struct shmwin_machine *machine)
{
    struct seating seating = survey(request);
    // A cpuset may show each rank only its own node.
    bool numa = machine->numa_nodes > 1 || seating.several_nodes;
    bool one_node =
        !numa || !(seating.several_nodes || seating.any_unbound || machine->has_memory_policy);

    enum shmwin_placement placement = request->placement;
    if (placement == SHMWIN_PLACEMENT_AUTO) {
        bool local = numa && !request->span.contiguous && seating.any_bound_owner &&
                     !machine->has_memory_policy;
        placement = local ? SHMWIN_PLACEMENT_LOCAL : SHMWIN_PLACEMENT_FIRST_TOUCH;
    }
    return (struct shmwin_page_plan){.placement = placement,
                                     .anyone_may_commit =
                                         one_node || placement == SHMWIN_PLACEMENT_INTERLEAVE};
}

// An equal part of a contiguous run, cut between huge pages.
static struct shmwin_piece equal_part(const struct shmwin_page_request *request, size_t rank,
                                      size_t huge)
{
    const struct shmwin_stretch *span = &request->span;
    size_t step = shmwin_round_up((span->bytes + request->ranks - 1) / request->ranks, huge);
    size_t before = shmwin_min(rank * step, span->bytes);
    return (struct shmwin_piece){span->begin + before, shmwin_min(step, span->bytes - before)};
}

static struct share share_of(const struct shmwin_page_request *request,
                             const struct shmwin_page_plan *plan, size_t huge, size_t rank)
{
    struct shmwin_piece piece = plan->anyone_may_commit && request->span.contiguous
                                    ? equal_part(request, rank, huge)
                                    : request->pieces[rank];
    size_t end = piece.offset + piece.bytes;
    // A page goes with its first byte.
    struct share share = {
        .begin = shmwin_round_up(piece.offset, shmwin_page_size()),
        .end = shmwin_round_up(end, shmwin_page_size()),
        .node = plan->placement == SHMWIN_PLACEMENT_LOCAL ? request->localities[rank].numa : -1,
        .huge_begin = shmwin_round_up(piece.offset, huge),
    };
    bool defeats_first_touch = !plan->anyone_may_commit && share.node < 0;
    if (end > share.huge_begin &&
        (!defeats_first_touch || request->huge_pages == SHMWIN_HUGE_PAGES_TRUE))
        share.huge_bytes = (end - share.huge_begin) / huge * huge;
    return share;
}

struct shmwin_page_plan shmwin_plan_pages(const struct shmwin_page_request *request,
                                          const struct shmwin_machine *machine,
                                          const struct shmwin_budget *budget)
{
    struct shmwin_page_plan plan = plan_nodes(request, machine);
    if (request->huge_pages == SHMWIN_HUGE_PAGES_FALSE || !machine->can_collapse ||
        request->span.bytes < machine->huge_page_bytes)
        return plan;

    size_t total = 0;
    size_t largest = 0;
    for (size_t rank = 0; rank < request->ranks; rank++) {
        size_t bytes = share_of(request, &plan, machine->huge_page_bytes, rank).huge_bytes;
        total += bytes;
        largest = shmwin_max(largest, bytes);
    }
    bool asked = request->huge_pages == SHMWIN_HUGE_PAGES_TRUE;
    plan.huge_ceiling = asked ? budget->in_huge_pages + budget->available / 10 * 9
                              : budget->available / AUTO_MEMORY_DIVISOR;
    plan.huge_pages = total > 0 && budget->in_huge_pages + total <= plan.huge_ceiling &&
                      (asked || largest <= AUTO_BYTES_PER_RANK);
    return plan;
}

size_t shmwin_place_pages(const struct shmwin_page_request *request,
                          const struct shmwin_page_plan *plan, size_t rank, char *base)
{
    const struct shmwin_machine *machine = shmwin_machine();
    struct share share = share_of(request, plan, machine->huge_page_bytes, rank);
    if (share.begin == share.end)
        return 0;

    bool interleaved = plan->placement == SHMWIN_PLACEMENT_INTERLEAVE;
    if (interleaved)
        shmwin_interleave_nodes(base + share.begin, share.end - share.begin);
    else if (share.node >= 0)
        shmwin_prefer_node(base + share.begin, share.end - share.begin, (unsigned)share.node);

    if (!plan->huge_pages)
        return 0;
    return shmwin_collapse(base, share.huge_begin, share.huge_bytes,
                           interleaved ? machine->numa_nodes : 1, plan->huge_ceiling);
}
