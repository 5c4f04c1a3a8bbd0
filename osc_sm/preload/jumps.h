// Defines a library's jumps (see link.h). The file that includes this defines:
//   CALLS(X)   calls X(name without MPI_, number of arguments) for each function
//   CONNECTOR  the name of its connector
// MPI passes only integers and pointers, so a jump needs no more of a signature than its length.
#ifndef OSC_SM_PRELOAD_JUMPS_H
#define OSC_SM_PRELOAD_JUMPS_H

#include "osc_sm/preload/resolve.h"

#include <stdatomic.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

#define LIST_1(X) X(1)
#define LIST_2(X) LIST_1(X), X(2)
#define LIST_3(X) LIST_2(X), X(3)
#define LIST_4(X) LIST_3(X), X(4)
#define LIST_5(X) LIST_4(X), X(5)
#define LIST_6(X) LIST_5(X), X(6)
#define LIST_7(X) LIST_6(X), X(7)
#define LIST_8(X) LIST_7(X), X(8)
#define LIST_9(X) LIST_8(X), X(9)
#define LIST_10(X) LIST_9(X), X(10)
#define LIST_11(X) LIST_10(X), X(11)
#define LIST_12(X) LIST_11(X), X(12)
#define LIST_13(X) LIST_12(X), X(13)
#define PARAMETER(i) uintptr_t argument##i
#define ARGUMENT(i) argument##i

#define INDEX(name, count) CALL_##name,
enum { CALLS(INDEX) CALL_COUNT };

// By call, for MPI_ and for PMPI_. A thread finds a slot's old value or its new one, and either
// works.
static shmwin_any_function *_Atomic slots[CALL_COUNT][2];
static const struct shmwin_link *_Atomic current_link;

#define JUMP(symbol, name, count, is_pmpi) \
    SHMWIN_NOINLINE static int first_##symbol(LIST_##count(PARAMETER)) \
    { \
        shmwin_any_function *to = shmwin_resolve("PMPI_" #name, is_pmpi, CALL_##name, \
                                                 current_link, __builtin_return_address(0)); \
        slots[CALL_##name][is_pmpi] = to; \
        return ((__typeof__(&first_##symbol))to)(LIST_##count(ARGUMENT)); \
    } \
    EXPORT __typeof__(first_##symbol) symbol; \
    int symbol(LIST_##count(PARAMETER)) \
    { \
        __typeof__(&symbol) to = (__typeof__(&symbol))slots[CALL_##name][is_pmpi]; \
        return (SHMWIN_LIKELY(to) ? to : first_##symbol)(LIST_##count(ARGUMENT)); \
    }

// Open MPI's Fortran bindings call the second.
#define JUMPS(name, count) JUMP(MPI_##name, name, count, false) JUMP(PMPI_##name, name, count, true)
CALLS(JUMPS)

EXPORT shmwin_connector CONNECTOR;
bool CONNECTOR(const struct shmwin_link *link)
{
    if (link && (strcmp(link->version, SHMWIN_VERSION) != 0 || link->calls != CALL_COUNT))
        return false;
    current_link = link;
    for (int call = 0; call < CALL_COUNT; call++)
        slots[call][false] = slots[call][true] = NULL;
    return true;
}

#endif
