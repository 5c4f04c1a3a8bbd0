// Makes chosen library calls of the loaded plug-ins fail, by rewriting their import tables.
// The binaries under test are the ones that users get, and Open MPI's own calls are not touched.
#pragma once

#include <stdbool.h>

enum { MOST_FUNCTIONS = 128 };

struct fault {
    int function; // an index below MOST_FUNCTIONS
    int call;     // which of its calls fails, from 1; 0 only counts
    bool lasting; // every later call of any function fails too
};

struct tally {
    int calls[MOST_FUNCTIONS];
    bool fired;
};

// Call after MPI_Init. Ends the test if a plug-in imports a C library function that the interposer
// neither traps nor knows to be infallible.
void interposer_install(void);

void interposer_arm(struct fault fault);
struct tally interposer_disarm(void);
const char *interposer_name(int function);
