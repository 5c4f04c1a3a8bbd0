#include "shmem/memory/budget.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "shmem/memory/text.h"

enum { TEXT_BYTES = 4096, KIB = 1024, STRICT_OVERCOMMIT = 2 };

// The names of things in one version of the cgroup file system.
struct hierarchy {
    const char *marker; // precedes the process's group in /proc/self/cgroup
    const char *mount;
    const char *limit;
    const char *usage;
    const char *cache_keys[2]; // in memory.stat: usage that Linux can reclaim
};

static const struct hierarchy hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}},
};

static size_t left_of(size_t limit, size_t used)
{
    return limit - shmwin_min(limit, used);
}

bool shmwin_overcommit_is_strict(void)
{
    return shmwin_read_number("/proc/sys/vm/overcommit_memory", 0) == STRICT_OVERCOMMIT;
}

static struct shmwin_budget machine_budget(void)
{
    char text[TEXT_BYTES];
    shmwin_read_text("/proc/meminfo", text, sizeof text);
    size_t total = shmwin_number_after(text, "MemTotal:", 0) * KIB;
    struct shmwin_budget budget = {
        .total = total ? total : SIZE_MAX,
        .available = shmwin_number_after(text, "MemAvailable:", 0) * KIB,
    };
    if (total && shmwin_overcommit_is_strict()) {
        size_t left = left_of(shmwin_number_after(text, "CommitLimit:", 0),
                              shmwin_number_after(text, "Committed_AS:", 0));
        budget.total = shmwin_min(budget.total, left * KIB);
        budget.available = shmwin_min(budget.available, budget.total);
    }
    return budget;
}

// A group is named by the first `length` bytes of `name`.
struct group {
    const struct hierarchy *hierarchy;
    const char *name;
    int length;
};

static const char *path_of(struct group group, const char *file, char path[static PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s%.*s/%s", group.hierarchy->mount, group.length, group.name, file);
    return path;
}

static void count_group(struct shmwin_budget *budget, struct group group)
{
    const struct hierarchy *names = group.hierarchy;
    char path[PATH_MAX];
    size_t limit = shmwin_read_number(path_of(group, names->limit, path), SIZE_MAX);
    if (limit > PTRDIFF_MAX / 2) // version 1 writes "no limit" as a number near 2^63
        return;
    budget->total = shmwin_min(budget->total, limit);

    char text[TEXT_BYTES];
    shmwin_read_text(path_of(group, "memory.stat", path), text, sizeof text);
    size_t used = shmwin_read_number(path_of(group, names->usage, path), limit);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(names->cache_keys); i++)
        used = left_of(used, shmwin_number_after(text, names->cache_keys[i], 0));
    budget->available = shmwin_min(budget->available, left_of(limit, used));
}

// Every ancestor's limit counts. A container may see its own group as the root and none between.
static void count_hierarchy(struct shmwin_budget *budget, const struct hierarchy *hierarchy,
                            const char *memberships)
{
    const char *line = strstr(memberships, hierarchy->marker);
    if (!line)
        return;
    struct group group = {.hierarchy = hierarchy, .name = line + strlen(hierarchy->marker)};
    int end = (int)strcspn(group.name, "\n");
    for (; group.length <= end; group.length++) {
        if (group.name[group.length] == '/' || (group.length == end && end > 1))
            count_group(budget, group);
    }
}

struct shmwin_budget shmwin_budget(void)
{
    struct shmwin_budget budget = machine_budget();
    budget.machine_total = budget.total;
    char memberships[TEXT_BYTES];
    shmwin_read_text("/proc/self/cgroup", memberships, sizeof memberships);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(hierarchies); i++)
        count_hierarchy(&budget, &hierarchies[i], memberships);
    return budget;
}

struct shmwin_budget shmwin_recent_budget(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct shmwin_budget last;
    static int64_t last_tenth = -1;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    int64_t tenth = (int64_t)now.tv_sec * 10 + now.tv_nsec / 100000000;
    pthread_mutex_lock(&mutex);
    if (tenth != last_tenth) {
        last = shmwin_budget();
        // Under strict overcommit even the total changes with every allocation.
        last_tenth = last.available && !shmwin_overcommit_is_strict() ? tenth : -1;
    }
    struct shmwin_budget budget = last;
    pthread_mutex_unlock(&mutex);
    return budget;
}
