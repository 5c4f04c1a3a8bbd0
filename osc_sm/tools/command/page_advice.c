#include "osc_sm/tools/command/page_advice.h"

#include "osc_sm/tools/command/text.h"
#include "shmem/memory/huge.h"

// In ordinary pages, so much memory is far beyond what a processor's TLB covers.
enum { TLB_BOUND_BYTES = 64 << 20 };

static bool lies_on_one_of_its_users_nodes(const struct shmwin_page_record *pages)
{
    uint64_t most = 0, all = 0;
    size_t nodes_with_users = 0;
    for (size_t node = 0; node < SHMWIN_MOST_NUMA_NODES; node++) {
        most = shmwin_max(most, pages->used_on_node[node]);
        all += pages->used_on_node[node];
        nodes_with_users += pages->users_on_node[node] > 0;
    }
    return nodes_with_users > 1 && most * 10 > all * 9;
}

// With one NUMA node this costs nothing. It is reported anyway, since programs are written on such
// nodes and run on larger ones.
bool shmwin_find_one_toucher(const struct shmwin_totals *totals,
                             const struct shmwin_window_total *window, struct shmwin_advice *advice)
{
    const struct shmwin_page_record *pages = &window->sum.pages;
    bool has_filler = pages->filler != SHMWIN_NOBODY && pages->latecomers &&
                      pages->users - pages->latecomers == pages->windows;
    (void)totals;
    if (pages->window_bytes < SHMWIN_LEAST_TABLE_BYTES || pages->is_spread ||
        !(pages->numa_nodes == 1 ? has_filler : lies_on_one_of_its_users_nodes(pages)))
        return false;
    *advice = (struct shmwin_advice){
        "one_rank_touched_first",
        window->site,
        shmwin_text("%s touched the window's %s first, so %s",
                    has_filler ? shmwin_text("rank %d", pages->filler) : "one NUMA node's ranks",
                    shmwin_text_bytes((double)pages->window_bytes),
                    pages->numa_nodes == 1
                        ? "with several NUMA nodes, all ranks would read from one; here there is "
                          "only one"
                        : "its pages lie on one NUMA node, and the ranks of others use them there"),
        "set the info key shmwin_placement=interleave, or let each rank first touch what it uses",
        "interleaved pages are remote for most ranks, which slows data that only one rank uses",
        has_filler ? pages->filler : SHMWIN_NOBODY,
        0};
    return true;
}

bool shmwin_find_small_pages(const struct shmwin_totals *totals,
                             const struct shmwin_window_total *window, struct shmwin_advice *advice)
{
    const struct shmwin_page_record *pages = &window->sum.pages;
    struct shmwin_page_words words = shmwin_explain_pages(pages->reason);
    // Huge pages would only swell a window that is used sparsely.
    if (!words.remedy || 2 * pages->touched_bytes < pages->bytes ||
        2 * pages->huge_bytes > pages->bytes ||
        (pages->window_bytes < TLB_BOUND_BYTES && !shmwin_matters(totals, pages->all_fault_ns)))
        return false;
    *advice = (struct shmwin_advice){
        "small_pages",
        window->site,
        shmwin_text("the window's %s lack huge pages, which cost fewer page faults and TLB misses: "
                    "%s",
                    shmwin_text_bytes((double)pages->window_bytes), words.cause),
        words.remedy,
        "one touch takes a whole huge page, so windows that are used sparsely need more memory",
        SHMWIN_NOBODY,
        pages->all_fault_ns};
    return true;
}

bool shmwin_find_idle_pieces(const struct shmwin_totals *totals,
                             const struct shmwin_window_total *window, struct shmwin_advice *advice)
{
    const struct shmwin_page_record *pages = &window->sum.pages;
    (void)totals;
    if (!pages->is_shared || !pages->idle_ranks || pages->idle_bytes == pages->bytes ||
        pages->ranks - pages->idle_ranks != pages->windows)
        return false;
    *advice = (struct shmwin_advice){
        "untouched_pieces",
        window->site,
        shmwin_text("all ranks but one allocate a piece that nobody touches, %s in all",
                    shmwin_text_bytes((double)pages->idle_bytes)),
        "allocate once: let the others pass size 0, and get the address by MPI_Win_shared_query",
        "none, unless other input makes the program use those pieces",
        SHMWIN_NOBODY,
        0};
    return true;
}
