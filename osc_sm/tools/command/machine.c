#include "osc_sm/tools/command/machine.h"

#include "osc_sm/tools/command/row.h"
#include "shmem/data/kernels.h"
#include "shmem/memory/budget.h"
#include "shmem/memory/machine.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define KIB 1024
#define MIB (1024 * (size_t)1024)

static void print_processor(void)
{
    const struct shmwin_machine *machine = shmwin_machine();
    shmwin_row("NUMA nodes", "%u%s", machine->numa_nodes,
               machine->has_memory_policy ? ", under a memory policy" : "");
    shmwin_row("caches", "L1 %zu KiB, L2 %zu KiB, last level %zu KiB", machine->l1_bytes / KIB,
               machine->l2_bytes / KIB, machine->last_cache_bytes / KIB);
    shmwin_row("vector kernels", "%s", shmwin_kernels->name);
}

static void print_memory(void)
{
    const struct shmwin_machine *machine = shmwin_machine();
    struct shmwin_budget budget = shmwin_budget();
    if (budget.total == SIZE_MAX)
        shmwin_row("memory", "unknown");
    else
        shmwin_row("memory", "%zu MiB available of %zu MiB%s", budget.available / MIB,
                   budget.total / MIB, budget.cgroup ? ", the cgroup's limit" : "");

    if (machine->can_collapse) {
        shmwin_row("huge pages", "%zu MiB each", machine->huge_page_bytes / MIB);
        return;
    }
    shmwin_row("huge pages", "not on request");
    SHMWIN_PROBLEM("large windows are slower to fill and to read at random");
    SHMWIN_REMEDY("use Linux 6.1 or later, with transparent huge pages built in and");
    shmwin_row("", "/sys/kernel/mm/transparent_hugepage/shmem_enabled not \"deny\"");
}

// Both limits count bytes of window memory, and no ordinary job sets them.
static void print_size_limit(const char *label, unsigned resource, char ulimit_option)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        shmwin_row(label, "unlimited");
        return;
    }
    shmwin_row(label, "%zu MiB", (size_t)limit.rlim_cur / MIB);
    SHMWIN_PROBLEM("no window, counting all its ranks' parts, can be larger");
    SHMWIN_REMEDY("ulimit -%c unlimited", ulimit_option);
}

static void print_limits(void)
{
    struct rlimit descriptors;
    char mappings[32] = "";
    print_size_limit("address space limit", RLIMIT_AS, 'v');
    print_size_limit("file size limit", RLIMIT_FSIZE, 'f');
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        shmwin_row("descriptor limit", "%zu", (size_t)descriptors.rlim_cur);

    FILE *file = fopen("/proc/sys/vm/max_map_count", "r");
    if (!file)
        return;
    if (fgets(mappings, sizeof mappings, file))
        shmwin_row("mapping limit", "%.*s (vm.max_map_count), which bounds live windows",
                   (int)strcspn(mappings, "\n"), mappings);
    fclose(file);
}

void shmwin_print_machine(void)
{
    print_processor();
    print_memory();
    print_limits();
}
