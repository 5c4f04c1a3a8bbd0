// Files with huge pages as an ordinary user gets them, and each way in which a site refuses them.
// A process asks the site once, so every test makes a new one.
#include "tests/core/memory/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include "shmem/memory/huge.h"
#include "shmem/memory/segment.h"
#include "shmem/memory/tmpfs.h"
#include "tests/core/memory/offer.h"
#include "tests/core/memory/root.h"

#define SETTINGS "sys/kernel/mm/transparent_hugepage/"

static void become_ordinary(void)
{
    if (geteuid() != 0)
        return;
    assert_int_equal(setgid(NOBODY), 0);
    assert_int_equal(setuid(NOBODY), 0);
    assert_int_equal(prctl(PR_SET_DUMPABLE, 1L), 0); // as after an exec
}

static void be_user(int rank, int size, void *context)
{
    (void)rank, (void)size;
    become_ordinary();
    (*(void (**)(void))context)();
    _exit(0); // LeakSanitizer cannot inspect a process that has changed its user
}

static void check_offer(int rank, int size, void *is_offered)
{
    (void)rank, (void)size;
    become_ordinary();
    *(bool *)is_offered = has_huge_pages_by_touch();
    _exit(0);
}

static void run_as_user(void **state)
{
    bool *shared = shared_alloc(sizeof *shared);
    team_run(1, check_offer, shared);
    bool is_offered = *shared;
    shared_free(shared, sizeof *shared);
    if (!is_offered)
        skip_because("an ordinary user has no huge pages by first touch here");
    team_run(1, be_user, *state);
}

// Makes a file and opens it as a peer does. One touch must take a huge page, or an ordinary one.
static void expect(enum shmwin_page_reason reason)
{
    struct shmwin_handle handle;
    struct shmwin_segment *segment;
    enum shmwin_page_reason offer;
    size_t huge = shmwin_huge_page_size();
    int own = shmwin_huge_file_create(&handle, &offer), fd = shmwin_file_open(handle);
    assert_int_equal(offer, reason);
    assert_int_equal(shmwin_file_grow(fd, huge), 0);
    assert_int_equal(shmwin_segment_map(fd, handle.id, huge, huge, &segment), 0);
    shmwin_segment_want_huge(segment, &(struct shmwin_huge_ranges){1, {{0, huge}}});
    assert_int_equal(committed_bytes(fd), 0);
    segment->base[0] = 1;
    assert_int_equal(committed_bytes(fd),
                     reason == SHMWIN_PAGES_HUGE_BY_TOUCH ? huge : shmwin_page_size());
    assert_int_equal(status_of(fd).st_nlink, 0);
    assert_int_equal(status_of(fd).st_mode & 07777, 0600);
    assert_int_equal(status_of(fd).st_uid, geteuid());
    assert_int_equal(fcntl(own, F_GETFD), FD_CLOEXEC);
    shmwin_segment_release(segment);
    close(fd);
    close(own);
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void *expect_huge_pages(void *unused)
{
    expect(SHMWIN_PAGES_HUGE_BY_TOUCH);
    return unused;
}

static void the_program_notices_no_child_and_no_mount(void)
{
    char mounts[1 << 16];
    size_t descriptors = count_descriptors();
    pthread_t threads[3];
    signal(SIGCHLD, count_signal);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, expect_huge_pages, NULL), 0);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);

    assert_int_equal(signals, 0);
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    assert_int_equal(prctl(PR_GET_DUMPABLE), 1);
    shmwin_read_text("/proc/self/mounts", mounts, sizeof mounts);
    assert_null(strstr(mounts, "shmwin /proc"));
    assert_int_equal(count_descriptors(), descriptors + 1);
    shmwin_tmpfs_close();
    assert_int_equal(count_descriptors(), descriptors);
}

static void a_descriptor_that_the_program_has_reused_is_left_alone(void)
{
    int root = shmwin_tmpfs_root(), other = open("/dev/shm", O_PATH);
    assert_int_equal(dup2(other, root), root);
    expect(SHMWIN_PAGES_HUGE_BY_TOUCH);
    shmwin_tmpfs_close();
    assert_int_equal(close(root), 0);
}

static void a_lack_of_descriptors_is_not_remembered(void)
{
    struct shmwin_handle handle;
    enum shmwin_page_reason offer = shmwin_huge_private_offer();
    rlim_t old = set_soft_limit(RLIMIT_NOFILE, 0);
    assert_int_equal(shmwin_huge_file_create(&handle, &offer), -EMFILE);
    set_soft_limit(RLIMIT_NOFILE, old);
    expect(SHMWIN_PAGES_HUGE_BY_TOUCH);
}

static void write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    close(fd);
}

// A user namespace has limits of its own, so this changes nothing outside.
static void a_limit_on_namespaces_is_named(void)
{
    char map[32];
    snprintf(map, sizeof map, "%u %u 1", geteuid(), geteuid());
    if (unshare(CLONE_NEWUSER) != 0)
        return; // a sanitizer has started a thread
    write_file("/proc/self/uid_map", map);
    write_file("/proc/sys/user/max_user_namespaces", "0");
    expect(SHMWIN_PAGES_NO_NAMESPACES_LEFT);
    assert_non_null(strstr(shmwin_explain_pages(SHMWIN_PAGES_NO_NAMESPACES_LEFT).remedy,
                           "user.max_user_namespaces"));
}

static void a_filter_that_kills_is_not_provoked(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {SHMWIN_COUNT_OF(rules), rules};
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
    expect(SHMWIN_PAGES_SECCOMP);
}

static void a_process_without_huge_pages_gets_none(void)
{
    assert_int_equal(prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L), 0);
    expect(SHMWIN_PAGES_OFF_FOR_PROCESS);
}

static void ask_for_offer(void *offer)
{
    struct shmwin_handle handle;
    assert_true(shmwin_huge_file_create(&handle, offer) >= 0);
}

static void expect_in_root(const char *enabled, const char *shmem_enabled,
                           enum shmwin_page_reason reason)
{
    enum shmwin_page_reason offer;
    root_put(enabled, SETTINGS "enabled");
    root_put(shmem_enabled, SETTINGS "shmem_enabled");
    root_ask(ask_for_offer, &offer, sizeof offer);
    assert_int_equal(offer, reason);
}

// Linux allows no user namespace in a chroot, so here huge pages can come only from the settings.
static void the_settings_of_the_site_hold(void **state)
{
    (void)state;
    if (prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) != 0 ||
        prctl(PR_GET_SECCOMP, 0L, 0L, 0L, 0L) != 0)
        skip_because("this process has settings of its own");
    expect_in_root("", "", SHMWIN_PAGES_NOT_BUILT_IN);
    expect_in_root("always [never]\n", "[advise] never\n", SHMWIN_PAGES_OFF_FOR_MACHINE);
    expect_in_root("[always] never\n", "advise [deny]\n", SHMWIN_PAGES_DENIED);
    expect_in_root("[madvise] never\n", "[advise] never\n", SHMWIN_PAGES_HUGE_BY_TOUCH);
    expect_in_root("[madvise] never\n", "[within_size] deny\n", SHMWIN_PAGES_HUGE_BY_TOUCH);
    expect_in_root("[madvise] never\n", "advise [never]\n", SHMWIN_PAGES_MOUNT_FAILED);
}

static void the_allowances_add_up_to_half_of_the_memory(void **state)
{
    (void)state;
    const struct shmwin_budget budget = {.available = 80 * GIB};
    assert_int_equal(shmwin_huge_allowance(&budget, SHMWIN_HUGE_PAGES_AUTO, 4), 10 * GIB);
    shmwin_huge_draw(7 * GIB);
    assert_int_equal(shmwin_huge_allowance(&budget, SHMWIN_HUGE_PAGES_AUTO, 4), 3 * GIB);
    assert_int_equal(shmwin_huge_allowance(&budget, SHMWIN_HUGE_PAGES_AUTO, 8), 0);
    assert_int_equal(shmwin_huge_allowance(&budget, SHMWIN_HUGE_PAGES_TRUE, 4), 11 * GIB);
    shmwin_huge_repay(7 * GIB);
    assert_int_equal(shmwin_huge_allowance(&budget, SHMWIN_HUGE_PAGES_AUTO, 8), 5 * GIB);
}

#define AS_USER(test) \
    { \
        .name = #test, .test_func = run_as_user, .initial_state = &(void (*)(void)) \
        { \
            test \
        } \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        AS_USER(the_program_notices_no_child_and_no_mount),
        AS_USER(a_descriptor_that_the_program_has_reused_is_left_alone),
        AS_USER(a_lack_of_descriptors_is_not_remembered),
        AS_USER(a_limit_on_namespaces_is_named),
        AS_USER(a_filter_that_kills_is_not_provoked),
        AS_USER(a_process_without_huge_pages_gets_none),
        IN_NEW_ROOT(the_settings_of_the_site_hold),
        cmocka_unit_test(the_allowances_add_up_to_half_of_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
