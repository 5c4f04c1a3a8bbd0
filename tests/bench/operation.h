// The loops that are timed.
#pragma once

#include "tests/bench/shape.h"
#include "tests/bench/window.h"

enum { TARGET = 1 }; // the rank whose memory is worked on

struct work {
    struct window window;
    struct shape shape;
    int peer;
    MPI_Aint at;  // where in the target this rank works
    char *buffer; // the origin's side
    struct extent origin, target;
    MPI_Group partner;
    long done; // repetitions so far
};

// What the repetitions leave behind, which is checked afterwards.
enum effect { NOTHING, PUTS, GETS, ADDS, COUNTS };

struct operation {
    const char *name;
    void (*repeat)(const struct work *work, long times);
    enum effect effect;
    bool in_lock_all;
};

const struct operation *operation_named(const char *name);
