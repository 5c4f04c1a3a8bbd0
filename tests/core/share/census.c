#include "tests/core/share/census.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "/memfd:shmwin"

struct files {
    size_t count, bytes;
};

static struct files open_files(void)
{
    struct files files = {0};
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        abort();
    for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        char target[PATH_MAX] = "";
        struct stat status;
        if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) < 0 ||
            !strstr(target, FILE_NAME) || fstatat(dirfd(directory), entry->d_name, &status, 0) != 0)
            continue;
        files.count++;
        files.bytes += (size_t)status.st_blocks * 512;
    }
    closedir(directory);
    return files;
}

size_t census_descriptors(void)
{
    return open_files().count;
}

size_t census_file_bytes(void)
{
    return open_files().bytes;
}

static size_t mappings_between(uintptr_t first, uintptr_t last)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        abort();
    size_t count = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, maps);) {
        char *rest = NULL;
        uintptr_t start = strtoull(line, &rest, 16);
        uintptr_t end = strtoull(rest + 1, NULL, 16);
        count += strstr(line, FILE_NAME) && start <= last && first < end;
    }
    fclose(maps);
    return count;
}

size_t census_mappings(void)
{
    return mappings_between(0, UINTPTR_MAX);
}

bool census_is_shared(const void *address)
{
    return mappings_between((uintptr_t)address, (uintptr_t)address) > 0;
}
