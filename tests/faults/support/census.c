#include "tests/faults/support/census.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mpi/support/check.h"

long census_read(const char *path, const char *key)
{
    char line[256];
    bool found = false;
    FILE *file = fopen(path, "r");
    CHECK_THAT(file, "cannot read %s", path);
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    CHECK_THAT(found, "%s has no %s", path, key);
    return strtol(line + strlen(key), NULL, 10);
}

static long count_descriptors(void)
{
    long count = 0;
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

struct census census_take(void)
{
    struct census census;
    census.descriptors = count_descriptors();
    census.mapped_bytes = census_read("/proc/self/status", "VmSize:") * 1024;
    census.heap_bytes = (long)mallinfo2().uordblks;
    return census;
}
