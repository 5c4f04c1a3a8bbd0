#include "osc_sm/tools/command/page_use.h"

#include "osc_sm/tools/command/text.h"
#include "shmem/memory/huge.h"

void shmwin_add_page_use(struct shmwin_page_record *sum, const struct shmwin_page_record *record)
{
    uint64_t all_fault_ns = sum->all_fault_ns + record->all_fault_ns;
    if (record->window_bytes > sum->window_bytes) {
        *sum = *record;
    } else if (record->window_bytes && record->window_bytes == sum->window_bytes) {
        sum->numa_nodes = (uint32_t)shmwin_max(sum->numa_nodes, record->numa_nodes);
        sum->windows += record->windows;
        sum->ranks += record->ranks;
        sum->idle_ranks += record->idle_ranks;
        sum->users += record->users;
        sum->latecomers += record->latecomers;
        sum->filler = sum->filler == SHMWIN_NOBODY ? record->filler : sum->filler;
        sum->bytes += record->bytes;
        sum->huge_bytes += record->huge_bytes;
        sum->touched_bytes += record->touched_bytes;
        sum->idle_bytes += record->idle_bytes;
        sum->used_bytes += record->used_bytes;
        sum->remote_bytes += record->remote_bytes;
        for (size_t node = 0; node < SHMWIN_MOST_NUMA_NODES; node++) {
            sum->used_on_node[node] += record->used_on_node[node];
            sum->users_on_node[node] += record->users_on_node[node];
        }
    }
    sum->all_fault_ns = all_fault_ns;
}

const char *shmwin_describe_page_size(const struct shmwin_page_record *sum)
{
    double huge = (double)sum->huge_bytes / (double)shmwin_max(sum->bytes, 1);
    return shmwin_text("%spages of %s: %s",
                       sum->huge_bytes && huge < 0.995 ? shmwin_text("%.0f%% in ", 100 * huge) : "",
                       shmwin_text_bytes((double)sum->page_bytes),
                       shmwin_explain_pages(sum->reason).cause);
}

const char *shmwin_describe_numa_nodes(const struct shmwin_page_record *sum)
{
    uint64_t known = 0;
    const char *pages = "", *users = "";
    if (sum->numa_nodes == 1)
        return "there is one NUMA node";
    for (size_t node = 0; node < SHMWIN_MOST_NUMA_NODES; node++)
        known += sum->used_on_node[node];
    for (size_t node = 0; node < SHMWIN_MOST_NUMA_NODES; node++) {
        if (sum->used_on_node[node])
            pages = shmwin_text("%s%s%.0f%% on %zu", pages, *pages ? ", " : "",
                                100.0 * (double)sum->used_on_node[node] / (double)known, node);
        if (sum->users_on_node[node])
            users = shmwin_text("%s%s%u on %zu", users, *users ? ", " : "",
                                sum->users_on_node[node], node);
    }
    if (!known)
        return "the NUMA nodes of its pages are not known";
    return shmwin_text("NUMA nodes: pages %s; users %s; %.0f%% of the use is remote", pages,
                       *users ? users : "none", 100.0 * (double)sum->remote_bytes / (double)known);
}
