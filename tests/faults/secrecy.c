// A window's memory has no name in any file system, and another user cannot open it: not through
// /proc, and not even with a path to the file itself. Needs root, to look and to change user.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/faults/support/confine.h"
#include "tests/mpi/support/suite.h"

enum { BYTES = 64 << 10, PATH_BYTES = 128 };

struct mapping {
    char path[PATH_BYTES]; // under /proc/PID/map_files
    bool shared;
};

static struct mapping mapping_around(const void *address)
{
    struct mapping mapping = {0};
    char line[1024], *rest;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps)) {
        uintptr_t low = strtoul(line, &rest, 16), high = strtoul(rest + 1, &rest, 16);
        if (low > (uintptr_t)address || (uintptr_t)address >= high)
            continue;
        snprintf(mapping.path, PATH_BYTES, "/proc/%d/map_files/%lx-%lx", getpid(), low, high);
        mapping.shared = rest[strlen(" rwx")] == 's';
    }
    fclose(maps);
    return mapping;
}

static bool can_open(const char *path)
{
    int file = open(path, O_RDONLY);
    CHECK_THAT(file >= 0 || errno == EACCES || errno == EPERM, "%s: %s", path, strerror(errno));
    return file >= 0 && close(file) == 0;
}

static void check_closed_to_strangers(const char *path)
{
    int status;
    CHECK(can_open(path));
    pid_t child = fork();
    if (child == 0) {
        CHECK(confine_become_stranger());
        CHECK_THAT(!can_open(path), "another user opened %s", path);
        _Exit(EXIT_SUCCESS);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void memory_is_secret(const struct kind *kind)
{
    struct window window = window_open(kind, BYTES);
    struct mapping mapping = mapping_around((char *)window.base + BYTES / 2);
    CHECK(mapping.shared || kind_is_private(kind));
    if (mapping.shared) {
        struct stat status;
        char own_path[PATH_BYTES];
        int handle = open(mapping.path, O_PATH);
        CHECK(handle >= 0 && fstat(handle, &status) == 0);
        CHECK_EQUAL(status.st_nlink, 0);
        snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", handle);
        check_closed_to_strangers(mapping.path);
        check_closed_to_strangers(own_path);
        close(handle);
    }
    window_close(&window);
}

int main(void)
{
    static const char in_the_program[] = "";
    if (geteuid() != 0 || !can_open(mapping_around(in_the_program).path))
        return EXIT_SKIPPED;
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(memory_is_secret);
    return suite_finish();
}
