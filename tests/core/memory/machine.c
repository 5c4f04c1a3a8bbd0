// The reading of the machine. It happens once per process, so every test makes a new one.
#include "tests/core/memory/process.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "shmem/memory/machine.h"
#include "tests/core/memory/root.h"

#define CPU "sys/devices/system/cpu/cpu%d/"

// The first two CPUs that the tests may use, and how many of them the process in question gets.
static int cpus[2], bound_cpus;

struct reading {
    struct shmwin_machine machine;
    struct shmwin_locality locality;
    struct shmwin_binding binding;
};

static bool find_two_cpus(void)
{
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    int found = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++) {
        if (CPU_ISSET((size_t)cpu, &allowed))
            cpus[found++] = cpu;
    }
    return found == 2;
}

static void bind_to(int first, int count)
{
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (int i = first; i < first + count; i++)
        CPU_SET((size_t)cpus[i], &chosen);
    assert_int_equal(sched_setaffinity(0, sizeof chosen, &chosen), 0);
}

static void read_machine(void *reading)
{
    bind_to(0, bound_cpus);
    *(struct reading *)reading =
        (struct reading){*shmwin_machine(), shmwin_locality(), shmwin_binding()};
}

static struct reading read_on(int count)
{
    struct reading reading;
    bound_cpus = count;
    root_ask(read_machine, &reading, sizeof reading);
    return reading;
}

static void put_cache(int index, const char *level, const char *type, const char *size)
{
    root_put(level, CPU "cache/index%d/level", cpus[0], index);
    root_put(type, CPU "cache/index%d/type", cpus[0], index);
    root_put(size, CPU "cache/index%d/size", cpus[0], index);
}

// The first CPU on NUMA node 3 of a large machine. The second shares the `common` largest of its
// three parts: package, NUMA node and last cache.
static void put_large_machine(int common)
{
    char alone[64], both[64];
    snprintf(alone, sizeof alone, "%d,2000-2095,8191\n", cpus[0]);
    snprintf(both, sizeof both, "%d-%d,2000-2095\n", cpus[0], cpus[1]);
    put_cache(0, "1\n", "Data\n", "48K\n");
    put_cache(1, "1\n", "Instruction\n", "32K\n");
    put_cache(2, "2\n", "Unified\n", "2048K\n");
    put_cache(3, "3\n", "Unified\n", "32768K\n");
    root_put("", CPU "node3/link", cpus[0]);
    root_put("0-1,3,5\n", "sys/devices/system/node/has_memory");
    root_put(common > 0 ? both : alone, CPU "topology/core_siblings_list", cpus[0]);
    root_put(common > 1 ? both : alone, "sys/devices/system/node/node3/cpulist");
    root_put(common > 2 ? both : alone, CPU "cache/index3/shared_cpu_list", cpus[0]);
}

static void expect_locality(struct reading reading, int package, int numa, int cache)
{
    assert_int_equal(reading.locality.package, package);
    assert_int_equal(reading.locality.numa, numa);
    assert_int_equal(reading.locality.cache, cache);
}

// No other CPU has any files, so this also shows that none is read.
static void a_bound_process_knows_its_caches_and_node(void **state)
{
    (void)state;
    find_two_cpus();
    put_large_machine(0);
    struct reading reading = read_on(1);
    expect_locality(reading, cpus[0], 3, cpus[0]);
    assert_int_equal(reading.machine.l1_bytes, 48 * KIB);
    assert_int_equal(reading.machine.l2_bytes, 2 * MIB);
    assert_int_equal(reading.machine.last_cache_bytes, 32 * MIB);
    assert_int_equal(reading.machine.numa_nodes, 4);
    assert_int_equal(reading.binding.count, 1);
}

static void a_wide_binding_has_no_locality_in_what_it_spans(void **state)
{
    (void)state;
    if (!find_two_cpus())
        skip_because("it needs two CPUs");
    for (int common = 0; common <= 3; common++) {
        put_large_machine(common);
        struct reading reading = read_on(2);
        expect_locality(reading, common > 0 ? cpus[0] : -1, common > 1 ? 3 : -1,
                        common > 2 ? cpus[0] : -1);
        assert_int_equal(reading.binding.first, cpus[0]);
        assert_int_equal(reading.binding.last, cpus[1]);
    }
}

static void a_machine_that_reports_nothing_gets_typical_caches(void **state)
{
    (void)state;
    find_two_cpus();
    struct reading reading = read_on(1);
    expect_locality(reading, -1, -1, -1);
    assert_int_equal(reading.machine.l1_bytes, 32 * KIB);
    assert_int_equal(reading.machine.l2_bytes, MIB);
    assert_int_equal(reading.machine.last_cache_bytes, 16 * MIB);
    assert_int_equal(reading.machine.numa_nodes, 1);
}

static void *count_from_second_cpu(void *count)
{
    bind_to(1, 1);
    *(int *)count = shmwin_binding().count;
    return NULL;
}

static void bind_two_threads(int rank, int size, void *context)
{
    (void)rank, (void)size, (void)context;
    pthread_t thread;
    int count = 0;
    bind_to(0, 1);
    assert_int_equal(pthread_create(&thread, NULL, count_from_second_cpu, &count), 0);
    pthread_join(thread, NULL);
    assert_int_equal(count, 2);
}

static void a_binding_is_that_of_all_threads(void **state)
{
    (void)state;
    if (!find_two_cpus())
        skip_because("it needs two CPUs");
    team_run(1, bind_two_threads, NULL);
}

static void *probe_from_thread(void *unused)
{
    (void)unused;
    return (void *)shmwin_machine();
}

static void probe_on_small_stacks(int rank, int size, void *context)
{
    (void)rank, (void)size, (void)context;
    size_t descriptors = count_descriptors();
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, shmwin_max(64 * KIB, (size_t)PTHREAD_STACK_MIN));
    pthread_t threads[4];
    for (size_t i = 0; i < SHMWIN_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], &small, probe_from_thread, NULL), 0);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(threads); i++) {
        void *machine = NULL;
        pthread_join(threads[i], &machine);
        assert_ptr_equal(machine, shmwin_machine());
    }
    pthread_attr_destroy(&small);

    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    assert_int_equal(children.ru_maxrss, 0);
    assert_int_equal(count_descriptors(), descriptors);
    assert_in_range(shmwin_machine()->l1_bytes, 4 * KIB, shmwin_machine()->last_cache_bytes);
}

static void the_real_probe_fits_a_small_stack_and_leaves_nothing(void **state)
{
    (void)state;
    team_run(1, probe_on_small_stacks, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_ROOT(a_bound_process_knows_its_caches_and_node),
        IN_NEW_ROOT(a_wide_binding_has_no_locality_in_what_it_spans),
        IN_NEW_ROOT(a_machine_that_reports_nothing_gets_typical_caches),
        cmocka_unit_test(a_binding_is_that_of_all_threads),
        cmocka_unit_test(the_real_probe_fits_a_small_stack_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
