// The resources that this process holds, to find leaks.
#pragma once

struct census {
    long descriptors;
    long mapped_bytes;
    long heap_bytes; // exact only with GLIBC_TUNABLES=glibc.malloc.tcache_count=0
};

struct census census_take(void);

// The number that follows `key` at the start of a line, in a file such as /proc/meminfo.
long census_read(const char *path, const char *key);
