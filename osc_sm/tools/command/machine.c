#include "osc_sm/tools/command/machine.h"

#include "osc_sm/tools/command/row.h"
#include "shmem/data/kernels.h"
#include "shmem/memory/huge.h"
#include "shmem/memory/layout.h"
#include "shmem/memory/machine.h"
#include "shmem/memory/tmpfs.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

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
    struct shmwin_budget budget = shmwin_budget();
    if (budget.total == SIZE_MAX)
        shmwin_row("memory", "unknown");
    else
        shmwin_row("memory", "%zu MiB available of %zu MiB%s", budget.available / MIB,
                   budget.total / MIB,
                   budget.total < budget.machine_total ? ", the cgroup's limit" : "");
}

// Makes a file as a large window would.
static void print_huge_pages(void)
{
    struct shmwin_handle handle;
    enum shmwin_page_reason offer;
    int fd = shmwin_huge_file_create(&handle, &offer);
    if (fd >= 0)
        close(fd);
    shmwin_tmpfs_close();
    if (offer == SHMWIN_PAGES_HUGE_BY_TOUCH) {
        shmwin_row("huge pages", "%zu MiB each, by first touch", shmwin_huge_page_size() / MIB);
        return;
    }
    shmwin_row("huge pages", "none: %s", shmwin_explain_pages(offer).cause);
    SHMWIN_PROBLEM("large windows are slower to fill, to read at random and to free");
    SHMWIN_REMEDY("%s", shmwin_explain_pages(offer).remedy);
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
    print_huge_pages();
    print_limits();
}
