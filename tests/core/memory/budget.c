// The budget, read by a process whose root directory holds a made-up /proc and /sys.
#include "tests/core/memory/process.h"

#include <sys/sysinfo.h>

#include "shmem/memory/budget.h"
#include "tests/core/memory/root.h"

#define MEMINFO \
    "MemTotal: 16777216 kB\nMemFree: 1 kB\nMemAvailable: 8388608 kB\nCommitLimit: 4194304 kB\n" \
    "Committed_AS: 1048576 kB\n"

static void read_budget(void *budget)
{
    *(struct shmwin_budget *)budget = shmwin_budget();
}

static void expect_budget(size_t total, size_t available, bool set_by_cgroup)
{
    struct shmwin_budget budget;
    root_ask(read_budget, &budget, sizeof budget);
    assert_int_equal(budget.total, total);
    assert_int_equal(budget.available, available);
    assert_int_equal(budget.total < budget.machine_total, set_by_cgroup);
}

static void without_limits_the_machine_counts(void **state)
{
    (void)state;
    root_put(MEMINFO, "proc/meminfo");
    root_put("4:memory:/job\n0::/job\n", "proc/self/cgroup");
    root_put("max\n", "sys/fs/cgroup/job/memory.max");
    root_put("9223372036854771712\n", "sys/fs/cgroup/memory/job/memory.limit_in_bytes");
    expect_budget(16 * GIB, 8 * GIB, false);
}

static void every_ancestor_counts_and_its_file_cache_is_free(void **state)
{
    (void)state;
    root_put(MEMINFO, "proc/meminfo");
    root_put("0::/job/step/task\n", "proc/self/cgroup");
    root_put("9000\n", "sys/fs/cgroup/job/memory.max");
    root_put("8000\n", "sys/fs/cgroup/job/memory.current");
    root_put("anon 7000\ninactive_file 20\nactive_file 300\n", "sys/fs/cgroup/job/memory.stat");
    root_put("5000\n", "sys/fs/cgroup/job/step/task/memory.max");
    root_put("100\n", "sys/fs/cgroup/job/step/task/memory.current");
    root_put("1\n", "sys/fs/cgroup/job/other/memory.max");
    expect_budget(5000, 1320, true);
}

static void a_version_1_container_sees_its_group_as_the_root(void **state)
{
    (void)state;
    root_put(MEMINFO, "proc/meminfo");
    root_put("5:cpu:/elsewhere\n4:memory:/docker/abc\n", "proc/self/cgroup");
    root_put("5000\n", "sys/fs/cgroup/memory/memory.limit_in_bytes");
    root_put("4000\n", "sys/fs/cgroup/memory/memory.usage_in_bytes");
    root_put("active_file 1\ntotal_inactive_file 20\ntotal_active_file 300\n",
             "sys/fs/cgroup/memory/memory.stat");
    expect_budget(5000, 1320, true);
}

static void a_group_over_its_limit_has_nothing_available(void **state)
{
    (void)state;
    root_put(MEMINFO, "proc/meminfo");
    root_put("0::/\n", "proc/self/cgroup");
    root_put("5000\n", "sys/fs/cgroup/memory.max");
    root_put("6000\n", "sys/fs/cgroup/memory.current");
    expect_budget(5000, 0, true);
}

static void strict_overcommit_leaves_what_is_not_promised(void **state)
{
    (void)state;
    root_put(MEMINFO, "proc/meminfo");
    root_put("2\n", "proc/sys/vm/overcommit_memory");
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
