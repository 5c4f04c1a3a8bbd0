// Defines a library's jumps (see link.h). The file that includes this defines:
//   CALLS(X)   calls X(name without MPI_, number of arguments) for each function
//   CONNECTOR  the name of its connector
#pragma once

#include "osc_sm/windows/preload/arity.h"
#include "osc_sm/windows/preload/resolve.h"

#include <stdatomic.h>
#include <string.h>

#define INDEX(name, ...) CALL_##name,
enum { CALLS(INDEX) CALL_COUNT };

static const struct shmwin_link *_Atomic current_link;

// The jumps are in assembly, because a compiler would copy the arguments that are on the stack,
// which is measurable in a call of 5 ns.
#if defined __x86_64__
#define JUMP_THROUGH(slot) "endbr64; jmp *" slot "(%rip)"
#else
#define JUMP_THROUGH(slot) "hint 34; adrp x16, " slot "; ldr x16, [x16, :lo12:" slot "]; br x16"
#endif

// A thread finds a slot's old value or its new one, and either works.
#define JUMP(symbol, name, count, is_pmpi) \
    static int first_##symbol(LIST_##count(PARAMETER)); \
    __attribute__((used)) static shmwin_any_function *_Atomic slot_##symbol = \
        (shmwin_any_function *)first_##symbol; \
    static int first_##symbol(LIST_##count(PARAMETER)) \
    { \
        shmwin_any_function *to = shmwin_resolve("PMPI_" #name, is_pmpi, CALL_##name, \
                                                 current_link, __builtin_return_address(0)); \
        slot_##symbol = to; \
        return ((__typeof__(&first_##symbol))to)(LIST_##count(ARGUMENT)); \
    } \
    __asm__(".pushsection .text; .balign 16; .globl " #symbol "; .type " #symbol \
            ", %function; " #symbol ": " JUMP_THROUGH("slot_" #symbol) "; .popsection");

// Both names are defined, since Open MPI's Fortran bindings call the PMPI_ one.
#define JUMPS(name, count) JUMP(MPI_##name, name, count, false) JUMP(PMPI_##name, name, count, true)
CALLS(JUMPS)

#define RESET(name, ...) \
    slot_MPI_##name = (shmwin_any_function *)first_MPI_##name; \
    slot_PMPI_##name = (shmwin_any_function *)first_PMPI_##name;

__attribute__((visibility("default"))) shmwin_connector CONNECTOR;
bool CONNECTOR(const struct shmwin_link *link)
{
    if (link && (strcmp(link->version, SHMWIN_VERSION) != 0 || link->calls != CALL_COUNT))
        return false;
    current_link = link;
    CALLS(RESET)
    return true;
}
