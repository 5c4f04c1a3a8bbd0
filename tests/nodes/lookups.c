// Preloaded into ranks, prints each lookup of a peer's announcement. In the rank that
// SHMWIN_TEST_DEAF_RANK names, the first lookup times out.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PMIX_ERR_TIMEOUT = -24 };

typedef int get_function(const void *peer, const char *key, const void *options, size_t count,
                         void *value);
get_function PMIx_Get;

int PMIx_Get(const void *peer, const char *key, const void *options, size_t count, void *value)
{
    static bool has_timed_out;
    const char *rank = getenv("PMIX_RANK"), *deaf = getenv("SHMWIN_TEST_DEAF_RANK");
    if (rank && key && strstr(key, "shmwin")) {
        dprintf(STDOUT_FILENO, "lookup by rank %s\n", rank);
        if (deaf && strcmp(rank, deaf) == 0 && !has_timed_out) {
            has_timed_out = true;
            return PMIX_ERR_TIMEOUT;
        }
    }
    // Open MPI 4.1 loads PMIx where RTLD_NEXT does not look.
    void *pmix = dlopen("libpmix.so.2", RTLD_LAZY | RTLD_NOLOAD);
    return ((get_function *)(uintptr_t)dlsym(pmix, "PMIx_Get"))(peer, key, options, count, value);
}
