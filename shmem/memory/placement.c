#include "shmem/memory/placement.h"

#include "shmem/memory/collapse.h"
#include "shmem/memory/policy.h"

// Programs often reserve much and use only the start, and clearing one huge page takes longer than
// opening and freeing the window. So the first stays ordinary in a run of at least this many, where
// it is a small part of the whole.
enum { LONG_RUN = 64 };

static enum shmwin_placement choose_placement(const struct shmwin_page_request *request,
                                              const struct shmwin_machine *machine)
{
    if (request->placement != SHMWIN_PLACEMENT_AUTO)
        return request->placement;
    bool is_local = machine->numa_nodes > 1 && !machine->has_memory_policy &&
                    !request->span.contiguous && request->is_launched_on_one_node;
    return is_local ? SHMWIN_PLACEMENT_LOCAL : SHMWIN_PLACEMENT_FIRST_TOUCH;
}

// A huge page may hold data of several ranks, unless each is to have its data on its own NUMA node.
static bool is_one_run(const struct shmwin_page_request *request)
{
    return request->span.contiguous && request->placement != SHMWIN_PLACEMENT_LOCAL;
}

// The whole huge pages in the run or piece that has a rank's data.
static struct shmwin_piece whole_pages_around(const struct shmwin_page_request *request,
                                              size_t rank)
{
    struct shmwin_piece all = {request->span.begin, request->span.bytes};
    struct shmwin_piece piece = is_one_run(request) ? all : request->pieces[rank];
    size_t huge = shmwin_huge_page_size();
    size_t begin = shmwin_round_up(piece.offset, huge);
    size_t end = (piece.offset + piece.bytes) & ~(huge - 1);
    if (request->huge_pages == SHMWIN_HUGE_PAGES_AUTO && end >= begin + LONG_RUN * huge)
        begin += huge;
    return (struct shmwin_piece){begin, end > begin ? end - begin : 0};
}

static size_t count_runs(const struct shmwin_page_request *request)
{
    return is_one_run(request) ? 1 : request->ranks;
}

size_t shmwin_huge_bytes_in(const struct shmwin_page_request *request)
{
    size_t bytes = 0;
    for (size_t i = 0; request->span.bytes >= shmwin_huge_page_size() && i < count_runs(request);
         i++)
        bytes += whole_pages_around(request, i).bytes;
    return bytes;
}

// Turns the file's offer into the way in which the window gets huge pages, or the reason for none.
static enum shmwin_page_reason choose_way(const struct shmwin_page_request *request,
                                          enum shmwin_page_reason offer)
{
    bool may_commit = request->huge_pages == SHMWIN_HUGE_PAGES_TRUE &&
                      offer >= SHMWIN_PAGES_NO_NAMESPACES_LEFT && shmwin_collapse_is_offered();
    return may_commit ? SHMWIN_PAGES_HUGE_AT_ONCE : offer;
}

struct shmwin_page_plan shmwin_plan_pages(const struct shmwin_page_request *request,
                                          const struct shmwin_machine *machine,
                                          enum shmwin_page_reason offer, size_t allowance)
{
    struct shmwin_page_plan plan = {choose_placement(request, machine), SHMWIN_PAGES_TOO_SMALL, 0};
    size_t wanted = shmwin_huge_bytes_in(request);
    if (!wanted)
        return plan;
    plan.reason = request->huge_pages == SHMWIN_HUGE_PAGES_FALSE ? SHMWIN_PAGES_UNWANTED
                                                                 : choose_way(request, offer);
    if (plan.reason != SHMWIN_PAGES_HUGE_BY_TOUCH && plan.reason != SHMWIN_PAGES_HUGE_AT_ONCE)
        return plan;
    plan.huge_bytes = shmwin_min(wanted, allowance & ~(shmwin_huge_page_size() - 1));
    // Pages that are committed at once are all or nothing, since taking all the memory that is left
    // would help nobody.
    if (plan.huge_bytes < wanted && plan.reason == SHMWIN_PAGES_HUGE_AT_ONCE)
        plan.huge_bytes = 0;
    if (plan.huge_bytes < wanted)
        plan.reason = SHMWIN_PAGES_OVER_BOUND;
    return plan;
}

// Where the plan has fewer huge pages than were `wanted`, each run gets the same fraction of what
// it wanted.
static struct shmwin_piece huge_pages_around(const struct shmwin_page_request *request,
                                             const struct shmwin_page_plan *plan, size_t wanted,
                                             size_t rank)
{
    size_t huge = shmwin_huge_page_size();
    struct shmwin_piece pages = whole_pages_around(request, rank);
    pages.bytes =
        pages.bytes / huge * (plan->huge_bytes / huge) / shmwin_max(wanted / huge, 1) * huge;
    return pages;
}

// False if there is no room for it.
static bool add_range(struct shmwin_huge_ranges *ranges, struct shmwin_piece range)
{
    struct shmwin_piece *last = ranges->count ? &ranges->of[ranges->count - 1] : NULL;
    if (last && last->offset + last->bytes == range.offset)
        last->bytes += range.bytes;
    else if (ranges->count == SHMWIN_COUNT_OF(ranges->of))
        return false;
    else if (range.bytes)
        ranges->of[ranges->count++] = range;
    return true;
}

// A page's size is decided by the mapping through which it is first touched. A mapping takes only a
// few ranges, so each rank starts with its own piece.
static void advise(const struct shmwin_page_request *request, const struct shmwin_page_plan *plan,
                   size_t wanted, struct shmwin_segment *segment)
{
    struct shmwin_huge_ranges ranges = {0};
    for (size_t i = 0; i < count_runs(request); i++) {
        size_t rank = (request->rank + i) % request->ranks;
        if (!add_range(&ranges, huge_pages_around(request, plan, wanted, rank)))
            break;
    }
    shmwin_segment_want_huge(segment, &ranges);
}

// The pages of `unit` bytes whose first byte is in the piece.
static struct shmwin_piece pages_of(struct shmwin_piece piece, size_t unit)
{
    size_t begin = shmwin_round_up(piece.offset, unit);
    return (struct shmwin_piece){begin, shmwin_round_up(piece.offset + piece.bytes, unit) - begin};
}

static struct shmwin_piece overlap(struct shmwin_piece a, struct shmwin_piece b)
{
    size_t begin = shmwin_max(a.offset, b.offset);
    size_t end = shmwin_min(a.offset + a.bytes, b.offset + b.bytes);
    return (struct shmwin_piece){begin, end > begin ? end - begin : 0};
}

// Returns the number of NUMA nodes to which the pages go in turn.
static size_t set_policy(enum shmwin_placement placement, char *base, struct shmwin_piece pages)
{
    if (pages.bytes && placement == SHMWIN_PLACEMENT_INTERLEAVE)
        return shmwin_interleave_nodes(base + pages.offset, pages.bytes);
    if (pages.bytes && placement == SHMWIN_PLACEMENT_LOCAL && shmwin_locality().numa >= 0)
        shmwin_prefer_node(base + pages.offset, pages.bytes, (unsigned)shmwin_locality().numa);
    return 1;
}

size_t shmwin_place_pages(const struct shmwin_page_request *request,
                          const struct shmwin_page_plan *plan, struct shmwin_segment *segment)
{
    struct shmwin_piece piece = request->pieces[request->rank];
    size_t nodes = set_policy(plan->placement, segment->base, pages_of(piece, shmwin_page_size()));
    if (!plan->huge_bytes)
        return 0;
    size_t wanted = shmwin_huge_bytes_in(request);
    struct shmwin_piece own = overlap(pages_of(piece, shmwin_huge_page_size()),
                                      huge_pages_around(request, plan, wanted, request->rank));
    if (plan->reason == SHMWIN_PAGES_HUGE_AT_ONCE)
        return shmwin_collapse(segment->base, own.offset, own.bytes, nodes);
    advise(request, plan, wanted, segment);
    return own.bytes;
}
