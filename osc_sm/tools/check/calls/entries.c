#include "osc_sm/tools/check/calls/entries.h"

#include "osc_sm/tools/check/calls/wrap.h"
#include "osc_sm/windows/preload/arity.h"

enum { FIRST_WIDE = SHMWIN_CALL_Send_c };

shmwin_any_function *shmwin_next_calls[SHMWIN_CALLS];

// This does not compile if calls.h has a wrong number of arguments.
#define ZERO(i) 0
#define ZERO_NONE
#define CHECK_ARITY(name, count) \
    _Static_assert(sizeof shmwin_on_##name(LIST_##count(ZERO)) == sizeof(int), #name);
SHMWIN_HOST_CALLS(CHECK_ARITY)

const struct shmwin_link *shmwin_check_link(bool is_wide)
{
#define ADDRESS(name, count) [SHMWIN_CALL_##name] = (shmwin_any_function *)shmwin_on_##name,
    static shmwin_any_function *const entries[SHMWIN_CALLS] = {SHMWIN_HOST_CALLS(ADDRESS)};
    static struct shmwin_link links[] = {
        {SHMWIN_VERSION, FIRST_WIDE, NULL, true, entries, shmwin_next_calls},
        {SHMWIN_VERSION, SHMWIN_CALLS - FIRST_WIDE, NULL, true, entries + FIRST_WIDE,
         shmwin_next_calls + FIRST_WIDE}};
    links[is_wide].in_host = shmwin_host_library();
    return &links[is_wide];
}
