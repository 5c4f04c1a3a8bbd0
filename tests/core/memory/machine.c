// The probe. It runs once per process, so every test makes a new one.
#include "tests/core/memory/process.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "shmem/memory/machine.h"

// Two sockets of 96 cores; each has two NUMA nodes of six caches.
#define BIG_MACHINE \
    "pack:2 numa:2 l3:6(size=33554432) l2:8(size=2097152) l1d:1(size=49152) core:1 pu:1"

struct scene {
    const char *topology;
    int cores;
    int bound_to[2]; // cores of the topology, perhaps the same
    struct shmwin_locality locality;
    struct shmwin_machine machine;
};

// Binds the caller to `count` of its CPUs, and lists them.
static void bind_to_some(int *cpus, int count)
{
    cpu_set_t allowed;
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&chosen) < count; cpu++) {
        if (CPU_ISSET(cpu, &allowed)) {
            cpus[CPU_COUNT(&chosen)] = (int)cpu;
            CPU_SET(cpu, &chosen);
        }
    }
    assert_int_equal(sched_setaffinity(0, sizeof chosen, &chosen), 0);
}

// Gives the scene's cores the numbers of the real CPUs that the caller is bound to.
static void enter_scene(const struct scene *scene)
{
    int cpus[2] = {0};
    bind_to_some(cpus, scene->bound_to[0] == scene->bound_to[1] ? 1 : 2);
    char text[4096];
    int length = sprintf(text, "%s(indexes=", scene->topology);
    for (int core = 0; core < scene->cores; core++) {
        int number = core == scene->bound_to[0]   ? cpus[0]
                     : core == scene->bound_to[1] ? cpus[1]
                                                  : CPU_SETSIZE + core;
        length += sprintf(text + length, "%d,", number);
    }
    text[length - 1] = ')';
    setenv("HWLOC_SYNTHETIC", text, 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
}

// hwloc orders the parts of a machine by CPU number, so the caller's come first but for the NUMA
// node's number, which is the kernel's.
static void probe_scene(int rank, int size, void *context)
{
    (void)rank, (void)size;
    const struct scene *scene = context;
    enter_scene(scene);
    struct shmwin_locality locality = shmwin_locality();
    assert_int_equal(locality.package, scene->locality.package);
    assert_int_equal(locality.numa, scene->locality.numa);
    assert_int_equal(locality.cache, scene->locality.cache);

    setenv("HWLOC_SYNTHETIC", "numa:7 pu:1", 1); // not seen: there is one probe
    const struct shmwin_machine *machine = shmwin_machine();
    assert_int_equal(machine->l1_bytes, scene->machine.l1_bytes);
    assert_int_equal(machine->l2_bytes, scene->machine.l2_bytes);
    assert_int_equal(machine->last_cache_bytes, scene->machine.last_cache_bytes);
    assert_int_equal(machine->last_cache_cores, scene->machine.last_cache_cores);
    assert_int_equal(machine->numa_nodes, scene->machine.numa_nodes);
}

static void play_on_big_machine(int first_core, int second_core, struct shmwin_locality locality)
{
    struct scene scene = {BIG_MACHINE,
                          192,
                          {first_core, second_core},
                          locality,
                          {48 * KIB, 2 * MIB, 32 * MIB, 8, .numa_nodes = 4}};
    team_run(1, probe_scene, &scene);
}

static void a_bound_process_knows_its_node(void **state)
{
    (void)state;
    const int cores[] = {0, 47, 48, 100, 191};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(cores); i++)
        play_on_big_machine(cores[i], cores[i], (struct shmwin_locality){0, cores[i] / 48, 0});
}

static void a_wide_binding_has_no_locality_in_what_it_spans(void **state)
{
    (void)state;
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    if (CPU_COUNT(&allowed) < 2)
        skip_because("it needs two CPUs");
    play_on_big_machine(96, 103, (struct shmwin_locality){0, 2, 0});
    play_on_big_machine(96, 104, (struct shmwin_locality){0, 2, -1});
    play_on_big_machine(47, 48, (struct shmwin_locality){0, -1, -1});
    play_on_big_machine(95, 96, (struct shmwin_locality){-1, -1, -1});
}

static void of_two_memories_on_a_socket_the_first_counts(void **state)
{
    (void)state;
    struct scene scene = {"pack:2 [numa] [numa] l2:1(size=4194304) l1d:4(size=65536) core:1 pu:1",
                          8,
                          {5, 5},
                          {0, 2, 0},
                          {64 * KIB, 4 * MIB, 4 * MIB, 4, .numa_nodes = 4}};
    team_run(1, probe_scene, &scene);
}

static void a_machine_that_reports_no_caches_gets_typical_ones(void **state)
{
    (void)state;
    struct scene scene = {
        "core:2 pu:1", 2, {0, 0}, {-1, 0, -1}, {32 * KIB, MIB, 16 * MIB, 1, .numa_nodes = 1}};
    team_run(1, probe_scene, &scene);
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
        cmocka_unit_test(a_bound_process_knows_its_node),
        cmocka_unit_test(a_wide_binding_has_no_locality_in_what_it_spans),
        cmocka_unit_test(of_two_memories_on_a_socket_the_first_counts),
        cmocka_unit_test(a_machine_that_reports_no_caches_gets_typical_ones),
        cmocka_unit_test(the_real_probe_fits_a_small_stack_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
