// A process reads only the files of /sys that describe one of its own CPUs: about twenty, however
// large the node is. hwloc takes milliseconds to start, even on a topology that it is handed.
#include "shmem/memory/machine.h"

#include <dirent.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shmem/memory/layout.h"
#include "shmem/memory/text.h"

#define CPU_PATH "/sys/devices/system/cpu/cpu%d"
#define NODE_PATH "/sys/devices/system/node"

enum { MOST_CPUS = 8192, PATH_BYTES = 128, LIST_BYTES = 4096, KIB = 1024 };

// Numbers of CPUs or of NUMA nodes. One cpu_set_t holds fewer than Linux allows.
struct set {
    cpu_set_t bits[MOST_CPUS / CPU_SETSIZE];
};

static pthread_once_t probed = PTHREAD_ONCE_INIT;

// The initial values stay where /sys does not tell.
static struct shmwin_machine machine = {
    .l1_bytes = 32 << 10, .l2_bytes = 1 << 20, .last_cache_bytes = 16 << 20};
static struct shmwin_locality locality = {.package = -1, .numa = -1, .cache = -1};
static struct shmwin_binding binding;

static struct shmwin_binding summarise(const struct set *set)
{
    struct shmwin_binding summary = {0};
    int count = CPU_COUNT_S(sizeof *set, set->bits);
    for (int32_t i = 0; summary.count < count; i++) {
        if (CPU_ISSET_S((size_t)i, sizeof *set, set->bits))
            summary =
                (struct shmwin_binding){summary.count ? summary.first : i, i, summary.count + 1};
    }
    return summary;
}

// Reads a list such as "0-3,8".
static struct set read_list(const char *path)
{
    struct set set = {0};
    char text[LIST_BYTES];
    shmwin_read_text(path, text, sizeof text);
    for (char *at = text; *at >= '0' && *at <= '9'; at += *at == ',') {
        size_t first = strtoul(at, &at, 10), last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (size_t i = first; i <= last && i < MOST_CPUS; i++)
            CPU_SET_S(i, sizeof set, set.bits);
    }
    return set;
}

// The lowest CPU of the list at `path` if that holds all of `cpus`, else -1.
static int32_t part_holding(const char *path, const struct set *cpus)
{
    struct set part = read_list(path), common;
    CPU_AND_S(sizeof common, common.bits, part.bits, cpus->bits);
    return CPU_EQUAL_S(sizeof common, common.bits, cpus->bits) ? summarise(&part).first : -1;
}

static void add_cpus_of(pid_t thread, struct set *cpus)
{
    struct set own;
    if (sched_getaffinity(thread, sizeof own, own.bits) == 0)
        CPU_OR_S(sizeof own, cpus->bits, cpus->bits, own.bits);
}

static struct set cpus_of_all_threads(void)
{
    struct set cpus = {0};
    add_cpus_of(0, &cpus);
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        if (entry->d_name[0] != '.')
            add_cpus_of((pid_t)strtol(entry->d_name, NULL, 10), &cpus);
    }
    if (threads)
        closedir(threads);
    return cpus;
}

static const char *cache_file(int index, const char *name, char path[static PATH_BYTES])
{
    snprintf(path, PATH_BYTES, CPU_PATH "/cache/index%d/%s", binding.first, index, name);
    return path;
}

// Linux lists a CPU's caches from the nearest on.
static void read_caches(const struct set *cpus)
{
    char path[PATH_BYTES];
    int last = -1;
    size_t level;
    for (int index = 0; (level = shmwin_read_number(cache_file(index, "level", path), 0));
         index++) {
        size_t bytes = shmwin_read_number(cache_file(index, "size", path), 0) * KIB;
        if (!bytes || shmwin_text_contains(cache_file(index, "type", path), "Instruction"))
            continue;
        if (level == 1)
            machine.l1_bytes = bytes;
        if (level == 2)
            machine.l2_bytes = bytes;
        machine.last_cache_bytes = bytes;
        last = index;
    }
    if (last >= 0)
        locality.cache = part_holding(cache_file(last, "shared_cpu_list", path), cpus);
}

// A CPU's directory has a link named after its NUMA node. Returns that number, or -1.
static int32_t numa_node_of(int cpu)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, CPU_PATH, cpu);
    DIR *directory = opendir(path);
    size_t node = SIZE_MAX;
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        node = shmwin_number_after(entry->d_name, "node", node);
    if (directory)
        closedir(directory);
    return node == SIZE_MAX ? -1 : (int32_t)node;
}

static void read_locality(const struct set *cpus)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, CPU_PATH "/topology/core_siblings_list", binding.first);
    locality.package = part_holding(path, cpus);
    int32_t node = numa_node_of(binding.first);
    snprintf(path, sizeof path, NODE_PATH "/node%d/cpulist", node);
    locality.numa = part_holding(path, cpus) < 0 ? -1 : node;
}

static void probe(void)
{
    struct set cpus = cpus_of_all_threads(), nodes = read_list(NODE_PATH "/has_memory");
    binding = summarise(&cpus);
    if (binding.count) {
        read_caches(&cpus);
        read_locality(&cpus);
    }
    int policy = MPOL_DEFAULT;
    get_mempolicy(&policy, NULL, 0, NULL, 0);
    machine.has_memory_policy = policy != MPOL_DEFAULT && policy != MPOL_LOCAL;
    machine.numa_nodes = (unsigned)shmwin_max(1, (size_t)summarise(&nodes).count);
    machine.huge_page_bytes = shmwin_huge_page_size();
}

const struct shmwin_machine *shmwin_machine(void)
{
    pthread_once(&probed, probe);
    return &machine;
}

struct shmwin_locality shmwin_locality(void)
{
    pthread_once(&probed, probe);
    return locality;
}

struct shmwin_binding shmwin_binding(void)
{
    pthread_once(&probed, probe);
    return binding;
}

bool shmwin_is_under_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "vgpreload_");
}
