// Shared files: who can open one, and how each limit is reported.
#include "tests/core/memory/process.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "shmem/memory/failure.h"
#include "shmem/memory/file.h"

static void write_own_byte(int rank, int size, void *context)
{
    (void)size;
    int fd = shmwin_file_open(*(struct shmwin_handle *)context);
    assert_true(fd >= 0);
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    assert_int_equal(pwrite(fd, &"abcd"[rank], 1, rank), 1);
}

static void peers_open_the_same_private_nameless_file(void **state)
{
    (void)state;
    struct shmwin_handle handle;
    int fd = shmwin_file_create(5 * GIB, &handle);
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    assert_int_equal(status_of(fd).st_mode & 07777, 0600);
    assert_int_equal(status_of(fd).st_nlink, 0);
    assert_int_equal(status_of(fd).st_size, 5 * GIB);
    assert_int_equal(committed_bytes(fd), 0);

    team_run(4, write_own_byte, &handle);
    char text[5];
    assert_int_equal(pread(fd, text, sizeof text, 0), sizeof text);
    assert_string_equal(text, "abcd");
    close(fd);
}

static void a_handle_opens_nothing_else(void **state)
{
    (void)state;
    struct shmwin_handle handle;
    struct shmwin_handle other;
    int ends[2];
    shmwin_file_create(1, &handle);
    shmwin_file_create(1, &other);
    assert_int_equal(pipe(ends), 0);
    close(handle.fd);
    size_t descriptors = count_descriptors();

    const int32_t strangers[] = {handle.fd, other.fd, ends[0], -1};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(strangers); i++) {
        handle.fd = strangers[i];
        assert_int_equal(shmwin_file_open(handle), -ESRCH);
    }
    other.pid = INT32_MAX;
    assert_int_equal(shmwin_file_open(other), -ESRCH);
    assert_int_equal(count_descriptors(), descriptors);
    close(other.fd);
    close(ends[0]);
    close(ends[1]);
}

static void open_as_nobody(int rank, int size, void *context)
{
    (void)rank, (void)size;
    assert_int_equal(seteuid(NOBODY), 0);
    assert_int_equal(shmwin_file_open(*(struct shmwin_handle *)context), -EACCES);
    _exit(0); // LeakSanitizer cannot inspect a process that has changed its user
}

static void another_user_is_denied(void **state)
{
    (void)state;
    if (geteuid() != 0)
        skip_because("only root can become another user");
    struct shmwin_handle handle;
    int fd = shmwin_file_create(1, &handle);
    team_run(1, open_as_nobody, &handle);
    close(fd);
}

static void grow_in_steps(int rank, int size, void *context)
{
    int fd = *(int *)context;
    for (size_t bytes = (size_t)rank + 1; bytes <= 4000; bytes += (size_t)size) {
        assert_int_equal(shmwin_file_grow(fd, bytes), 0);
        assert_true((size_t)status_of(fd).st_size >= bytes);
    }
}

static void growing_never_shrinks(void **state)
{
    (void)state;
    struct shmwin_handle handle;
    int fd = shmwin_file_create(0, &handle);
    team_run(4, grow_in_steps, &fd);
    assert_int_equal(shmwin_file_grow(fd, 1), 0);
    assert_int_equal(shmwin_file_grow(fd, SIZE_MAX), -EOVERFLOW);
    assert_int_equal(status_of(fd).st_size, 4000);
    close(fd);
}

static void the_file_size_limit_is_an_error_not_a_signal(void **state)
{
    (void)state;
    struct shmwin_handle handle;
    size_t descriptors = count_descriptors();
    rlim_t old = set_soft_limit(RLIMIT_FSIZE, GIB);
    int beyond = shmwin_file_create(GIB + 1, &handle);
    int within = shmwin_file_create(GIB, &handle);
    set_soft_limit(RLIMIT_FSIZE, old);

    assert_int_equal(beyond, -EFBIG);
    assert_non_null(strstr(shmwin_explain_failure(beyond), "ulimit -f"));
    assert_int_equal(close(within), 0);
    assert_int_equal(count_descriptors(), descriptors);
}

static void the_descriptor_limit_is_named(void **state)
{
    (void)state;
    struct shmwin_handle handle;
    int fd = shmwin_file_create(1, &handle);
    rlim_t old = set_soft_limit(RLIMIT_NOFILE, 0);
    int opened = shmwin_file_open(handle);
    int created = shmwin_file_create(1, &handle);
    set_soft_limit(RLIMIT_NOFILE, old);

    assert_int_equal(opened, -EMFILE);
    assert_int_equal(created, -EMFILE);
    assert_non_null(strstr(shmwin_explain_failure(created), "ulimit -n"));
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peers_open_the_same_private_nameless_file),
        cmocka_unit_test(a_handle_opens_nothing_else),
        cmocka_unit_test(another_user_is_denied),
        cmocka_unit_test(growing_never_shrinks),
        cmocka_unit_test(the_file_size_limit_is_an_error_not_a_signal),
        cmocka_unit_test(the_descriptor_limit_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
