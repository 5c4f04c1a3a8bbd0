// Descriptors by socket, between processes of one user only.
#include "tests/core/memory/process.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "shmem/memory/fd_passing.h"
#include "shmem/memory/file.h"

enum { RANKS = 8 };

static void hand_out_a_file(int rank, int size, void *context)
{
    uint64_t *addresses = context;
    size_t descriptors = count_descriptors();
    int listener = shmwin_fd_passing_listen(&addresses[rank]);
    assert_int_equal(shmwin_fd_passing_receive(listener), -EAGAIN);
    team_barrier();
    if (rank == 0) {
        struct shmwin_handle handle;
        int fd = shmwin_file_create(0, &handle);
        assert_int_equal(write(fd, "parcel", 7), 7);
        for (int peer = 0; peer < size; peer++)
            assert_int_equal(shmwin_fd_passing_send(addresses[peer], fd), 0);
        close(fd);
    }
    team_barrier();

    char text[7];
    int fd = shmwin_fd_passing_receive(listener);
    assert_int_equal(pread(fd, text, sizeof text, 0), sizeof text);
    assert_string_equal(text, "parcel");
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    assert_int_equal(shmwin_fd_passing_receive(listener), -EAGAIN);
    close(fd);
    close(listener);
    assert_int_equal(count_descriptors(), descriptors);
}

static void every_rank_gets_the_file_once(void **state)
{
    (void)state;
    uint64_t *addresses = shared_alloc(RANKS * sizeof *addresses);
    team_run(RANKS, hand_out_a_file, addresses);
    shared_free(addresses, RANKS * sizeof *addresses);
}

static void an_address_ends_with_its_socket(void **state)
{
    (void)state;
    uint64_t address = 0;
    close(shmwin_fd_passing_listen(&address));
    assert_int_equal(shmwin_fd_passing_send(address, STDERR_FILENO), -ECONNREFUSED);
}

static void a_full_descriptor_table_is_an_error(void **state)
{
    (void)state;
    uint64_t address = 0;
    int listener = shmwin_fd_passing_listen(&address);
    assert_int_equal(shmwin_fd_passing_send(address, STDERR_FILENO), 0);
    // Leave room for the connection alone.
    int lowest_free = dup(listener);
    close(lowest_free);
    rlim_t old = set_soft_limit(RLIMIT_NOFILE, (rlim_t)lowest_free + 1);
    int received = shmwin_fd_passing_receive(listener);
    set_soft_limit(RLIMIT_NOFILE, old);
    assert_int_equal(received, -EMFILE);
    close(listener);
}

static void change_users(int rank, int size, void *context)
{
    (void)rank, (void)size, (void)context;
    uint64_t address = 0;
    assert_int_equal(seteuid(NOBODY), 0);
    int listener = shmwin_fd_passing_listen(&address);
    assert_int_equal(shmwin_fd_passing_send(address, STDERR_FILENO), 0);

    assert_int_equal(seteuid(0), 0);
    assert_int_equal(shmwin_fd_passing_receive(listener), -EAGAIN);
    assert_int_equal(shmwin_fd_passing_send(address, STDERR_FILENO), -EACCES);
    assert_int_equal(shmwin_fd_passing_receive(listener), -EAGAIN);
    _exit(0); // LeakSanitizer cannot inspect a process that has changed its user
}

static void nothing_passes_between_users(void **state)
{
    (void)state;
    if (geteuid() != 0)
        skip_because("only root can become another user");
    team_run(1, change_users, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rank_gets_the_file_once),
        cmocka_unit_test(an_address_ends_with_its_socket),
        cmocka_unit_test(a_full_descriptor_table_is_an_error),
        cmocka_unit_test(nothing_passes_between_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
