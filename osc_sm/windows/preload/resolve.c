#include "osc_sm/windows/preload/resolve.h"

#include <dlfcn.h>
#include <err.h>

enum { EXIT_UNDEFINED_SYMBOL = 127 }; // as the loader's

static const char in_this_library;

static bool are_in_one_object(const void *a, const void *b)
{
    Dl_info first, second;
    return dladdr(a, &first) && dladdr(b, &second) && first.dli_fbase == second.dli_fbase;
}

static void *find_from(const void *address, const char *name)
{
    Dl_info info;
    void *object = dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = object ? dlsym(object, name) : NULL;
    if (object)
        dlclose(object);
    return found && !are_in_one_object(found, &in_this_library) ? found : NULL;
}

// A module of Python or Julia may have loaded MPI with RTLD_LOCAL, where RTLD_NEXT does not find
// it.
static void *find_next(const char *name, const struct shmwin_link *link, const void *caller)
{
    void *next = dlsym(RTLD_NEXT, name);
    next = next ? next : find_from(caller, name);
    next = next || !link ? next : find_from(link->in_host, name);
    if (!next)
        errx(EXIT_UNDEFINED_SYMBOL, "%s is called, and no MPI library is loaded", name);
    return next;
}

shmwin_any_function *shmwin_resolve(const char *pmpi_name, bool is_pmpi, size_t call,
                                    const struct shmwin_link *link, const void *caller)
{
    void *next = find_next(pmpi_name + !is_pmpi, link, caller);
    if (!link)
        return (shmwin_any_function *)(uintptr_t)next;
    void *profiled = find_next(pmpi_name, link, caller);
    // A tool that defines MPI_ gets the call, and comes back to us by PMPI_.
    bool is_ours = (is_pmpi || are_in_one_object(next, link->in_host)) &&
                   (link->sees_all || are_in_one_object(profiled, link->in_host));
    link->next[call] = (shmwin_any_function *)(uintptr_t)profiled;
    return is_ours && link->entries[call] ? link->entries[call]
                                          : (shmwin_any_function *)(uintptr_t)next;
}
