// The budget, read by a process whose root directory holds a made-up /proc and /sys.
#include "tests/core/memory/process.h"

#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "shmem/memory/budget.h"
#include "shmem/memory/failure.h"

#define MEMINFO \
    "MemTotal: 16777216 kB\nMemFree: 1 kB\nMemAvailable: 8388608 kB\nCommitLimit: 4194304 kB\n" \
    "Committed_AS: 1048576 kB\nShmemHugePages: 2048 kB\n"

static char root[PATH_MAX];

struct reading {
    bool made;
    struct shmwin_budget budget;
};

static void put(const char *name, const char *text)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int make_root(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "%s/shmwin-budget-XXXXXX", P_tmpdir);
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void read_inside_root(int rank, int size, void *context)
{
    (void)rank, (void)size;
    if (chroot(root) == 0 || (unshare(CLONE_NEWUSER) == 0 && chroot(root) == 0))
        *(struct reading *)context = (struct reading){true, shmwin_budget()};
    _exit(0); // LeakSanitizer would miss the real /proc
}

static struct shmwin_budget expect_budget(size_t total, size_t available, bool set_by_cgroup)
{
    struct reading *shared = shared_alloc(sizeof *shared);
    team_run(1, read_inside_root, shared);
    struct reading reading = *shared;
    shared_free(shared, sizeof *shared);
    if (!reading.made)
        skip_because("neither chroot nor a user namespace is allowed");
    assert_int_equal(reading.budget.total, total);
    assert_int_equal(reading.budget.available, available);
    assert_int_equal(reading.budget.cgroup != 0, set_by_cgroup);
    return reading.budget;
}

static void without_limits_the_machine_counts(void **state)
{
    (void)state;
    put("proc/meminfo", MEMINFO);
    put("proc/self/cgroup", "4:memory:/job\n0::/job\n");
    put("sys/fs/cgroup/job/memory.max", "max\n");
    put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9223372036854771712\n");
    struct shmwin_budget budget = expect_budget(16 * GIB, 8 * GIB, false);
    assert_int_equal(budget.in_huge_pages, 2 * MIB);
    assert_int_equal(shmwin_budget_admit(&budget, 16 * GIB), 0);
    assert_non_null(
        strstr(shmwin_explain_failure(shmwin_budget_admit(&budget, 16 * GIB + 1)), "machine"));
}

static void every_ancestor_counts_and_its_file_cache_is_free(void **state)
{
    (void)state;
    put("proc/meminfo", MEMINFO);
    put("proc/self/cgroup", "0::/job/step/task\n");
    put("sys/fs/cgroup/job/memory.max", "9000\n");
    put("sys/fs/cgroup/job/memory.current", "8000\n");
    put("sys/fs/cgroup/job/memory.stat", "anon 7000\ninactive_file 20\nactive_file 300\n");
    put("sys/fs/cgroup/job/step/task/memory.max", "5000\n");
    put("sys/fs/cgroup/job/step/task/memory.current", "100\n");
    put("sys/fs/cgroup/job/other/memory.max", "1\n");
    struct shmwin_budget budget = expect_budget(5000, 1320, true);
    assert_non_null(strstr(shmwin_explain_failure(shmwin_budget_admit(&budget, 5001)), "cgroup"));
}

static void a_version_1_container_sees_its_group_as_the_root(void **state)
{
    (void)state;
    put("proc/meminfo", MEMINFO);
    put("proc/self/cgroup", "5:cpu:/elsewhere\n4:memory:/docker/abc\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "4000\n");
    put("sys/fs/cgroup/memory/memory.stat",
        "active_file 1\ntotal_inactive_file 20\ntotal_active_file 300\n");
    expect_budget(5000, 1320, true);
}

static void a_group_over_its_limit_has_nothing_available(void **state)
{
    (void)state;
    put("proc/meminfo", MEMINFO);
    put("proc/self/cgroup", "0::/\n");
    put("sys/fs/cgroup/memory.max", "5000\n");
    put("sys/fs/cgroup/memory.current", "6000\n");
    expect_budget(5000, 0, true);
}

static void strict_overcommit_leaves_what_is_not_promised(void **state)
{
    (void)state;
    put("proc/meminfo", MEMINFO);
    put("proc/sys/vm/overcommit_memory", "2\n");
    expect_budget(3 * GIB, 3 * GIB, false);
}

static void without_proc_nothing_is_refused_or_committed(void **state)
{
    (void)state;
    expect_budget(SIZE_MAX, 0, false);
}

static void the_real_budget_fits_the_real_machine(void **state)
{
    (void)state;
    struct sysinfo machine;
    assert_int_equal(sysinfo(&machine), 0);
    struct shmwin_budget budget = shmwin_budget();
    assert_in_range(budget.total, MIB, machine.totalram * machine.mem_unit);
    assert_in_range(budget.available, 1, budget.total);
}

#define IN_NEW_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_ROOT(without_limits_the_machine_counts),
        IN_NEW_ROOT(every_ancestor_counts_and_its_file_cache_is_free),
        IN_NEW_ROOT(a_version_1_container_sees_its_group_as_the_root),
        IN_NEW_ROOT(a_group_over_its_limit_has_nothing_available),
        IN_NEW_ROOT(strict_overcommit_leaves_what_is_not_promised),
        IN_NEW_ROOT(without_proc_nothing_is_refused_or_committed),
        cmocka_unit_test(the_real_budget_fits_the_real_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
