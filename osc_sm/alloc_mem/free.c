#include "osc_sm/alloc_mem/free.h"

#include "shmem/share/pool.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static Elf64_Addr own_base;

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

static void *reallocarray_either(void *memory, size_t count, size_t size)
{
    size_t bytes;
    return realloc_either(memory, __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
}

static size_t usable_size_either(void *memory)
{
    return shmwin_pool_holds(memory) ? shmwin_pool_size_of(memory) : malloc_usable_size(memory);
}

static struct function {
    const char *name;
    void (*ours)(void);
    uintptr_t real;
} functions[] = {
    {.name = "free", .ours = (void (*)(void))shmwin_free_either},
    {.name = "realloc", .ours = (void (*)(void))realloc_either},
    {.name = "reallocarray", .ours = (void (*)(void))reallocarray_either},
    {.name = "malloc_usable_size", .ours = (void (*)(void))usable_size_either},
};

// Not during a visit of the imports: these calls take the loader's locks in the other order.
__attribute__((constructor)) static void find_addresses(void)
{
    Dl_info self;
    own_base = dladdr(&own_base, &self) ? (Elf64_Addr)self.dli_fbase : 0;
    for (size_t i = 0; i < SHMWIN_COUNT_OF(functions); i++)
        functions[i].real = (uintptr_t)dlsym(RTLD_DEFAULT, functions[i].name);
}

void shmwin_free_intercept(const struct shmwin_import *import)
{
    for (size_t i = 0; import->object->dlpi_addr != own_base && i < SHMWIN_COUNT_OF(functions); i++)
        if (strcmp(import->name, functions[i].name) == 0)
            shmwin_import_redirect(import, functions[i].real, (uintptr_t)functions[i].ours);
}
