#include "osc_sm/mpool/free.h"

#include "shmem/share/pool.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static uintptr_t real_free, real_realloc;
static Elf64_Addr own_base;

// Not during a visit of the imports: these calls take the loader's locks in the other order.
__attribute__((constructor)) static void find_addresses(void)
{
    Dl_info self;
    own_base = dladdr(&own_base, &self) ? (Elf64_Addr)self.dli_fbase : 0;
    real_free = (uintptr_t)dlsym(RTLD_DEFAULT, "free");
    real_realloc = (uintptr_t)dlsym(RTLD_DEFAULT, "realloc");
}

void shmwin_free_either(void *memory)
{
    if (SHMWIN_UNLIKELY(shmwin_pool_holds(memory)))
        shmwin_pool_free(memory);
    else
        free(memory);
}

static void *realloc_either(void *memory, size_t bytes)
{
    if (SHMWIN_LIKELY(!shmwin_pool_holds(memory)))
        return realloc(memory, bytes);
    void *moved = bytes ? malloc(bytes) : NULL;
    if (moved)
        memcpy(moved, memory, shmwin_min(bytes, shmwin_pool_size_of(memory)));
    if (moved || !bytes)
        shmwin_pool_free(memory);
    return moved;
}

void shmwin_free_intercept(const struct shmwin_import *import)
{
    if (import->object->dlpi_addr == own_base)
        return;
    if (strcmp(import->name, "free") == 0)
        shmwin_import_redirect(import, real_free, (uintptr_t)shmwin_free_either);
    else if (strcmp(import->name, "realloc") == 0)
        shmwin_import_redirect(import, real_realloc, (uintptr_t)realloc_either);
}
