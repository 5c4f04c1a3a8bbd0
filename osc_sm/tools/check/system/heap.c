// Tells the checker when the program frees memory that a window or an operation has used.
#include "osc_sm/tools/check/system/system.h"

#include <errno.h>

static void (*_Atomic next_free)(void *block);
static size_t (*_Atomic size_of)(void *block); // NULL if the allocator that frees has none

// The look-up may itself free a block, which is then left allocated.
SHMWIN_COLD static bool find_allocator(void)
{
    static _Thread_local __attribute__((tls_model("initial-exec"))) volatile bool is_looking;
    Dl_info of_free, of_size;
    if (is_looking)
        return false;
    is_looking = true;
    void *free_function = dlsym(RTLD_NEXT, "free"),
         *size_function = dlsym(RTLD_NEXT, "malloc_usable_size");
    if (dladdr(free_function, &of_free) && dladdr(size_function, &of_size) &&
        of_free.dli_fbase == of_size.dli_fbase)
        size_of = (size_t(*)(void *))(uintptr_t)size_function;
    next_free = (void (*)(void *))(uintptr_t)free_function;
    is_looking = false;
    return true;
}

// Before there are threads, and before a failed look-up has left a message for dlsym to free.
__attribute__((constructor)) static void find_allocator_early(void)
{
    find_allocator();
}

// Between threads, a block matters if any of its bytes has been an operation's buffer.
static void check(void *block, bool is_gone)
{
    if (!block || !size_of || !shmwin_check_runtime.hooks)
        return;
    const struct shmwin_hooks *hooks =
        shmwin_hooks_for(block, shmwin_check_runtime.has_threads ? size_of(block) : 1);
    if (hooks) {
        int error = errno;
        hooks->check_free((uintptr_t)block, size_of(block), is_gone);
        errno = error;
    }
}

INTERPOSE(void *, realloc, void *block, size_t bytes)
{
    check(block, false);
    return NEXT(realloc)(block, bytes);
}

INTERPOSE(void, free, void *block)
{
    if (SHMWIN_UNLIKELY(!next_free) && !find_allocator())
        return;
    check(block, true);
    next_free(block);
}
