// What Linux says about the calling process.
#pragma once

#include "tests/core/support/support.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "shmem/memory/text.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

enum { NOBODY = 65534 };

static inline size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *directory = opendir("/proc/self/fd");
    assert_non_null(directory);
    while (directory && readdir(directory))
        count++;
    if (directory)
        closedir(directory);
    return count;
}

static inline size_t count_segment_mappings(void)
{
    size_t count = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "shmwin-") && strstr(line, "(deleted)");
    fclose(maps);
    return count;
}

static inline struct stat status_of(int fd)
{
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    return status;
}

static inline size_t committed_bytes(int fd)
{
    return (size_t)status_of(fd).st_blocks * 512;
}

// How much of this process's shared memory is mapped as huge pages.
static inline size_t bytes_mapped_huge(void)
{
    char text[4096];
    shmwin_read_text("/proc/self/smaps_rollup", text, sizeof text);
    return shmwin_number_after(text, "ShmemPmdMapped:", 0) * KIB;
}

// Returns the old soft limit.
static inline rlim_t set_soft_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(resource, &limit), 0);
    rlim_t old = limit.rlim_cur;
    limit.rlim_cur = value;
    assert_int_equal(setrlimit(resource, &limit), 0);
    return old;
}
