// shmem/large/origin.c and helper.c: one origin with two tasks in a row, and two helpers that may
// come at any time, or never, and may fail.
//
// Each unit is done exactly once, by its own task's description, before the origin returns.
#define UNITS 3
#define TASKS 2

byte first, stop; // one word in the code
byte returned, description;
bool failed[UNITS];
byte done[UNITS]; // only the assertions read it

inline work(unit, task)
{
    atomic { assert(task == description); done[unit]++ }
}

active proctype origin()
{
    byte task, seen_first, seen_end, unit;
    for (task : 1 .. TASKS) {
        description = task;
        returned = 0;
        atomic { first = 0; stop = UNITS }
        do
        :: atomic { seen_first = first; seen_end = stop }
            if
            :: seen_first == seen_end -> break
            :: else
            fi;
            if
#ifdef FRONT_BY_ADDITION
            :: atomic { first++ } -> work(seen_first, task)
#else
            :: atomic { first == seen_first && stop == seen_end -> first++ } -> work(seen_first, task)
            :: first != seen_first || stop != seen_end
#endif
            fi
        od;
#ifndef NO_WAIT
        returned == UNITS - seen_first;
#endif
        for (unit : 0 .. UNITS - 1) {
            if
            :: failed[unit] ->
#ifndef MARK_STAYS
                failed[unit] = false;
#endif
                work(unit, task)
            :: else
            fi
        }
        atomic { for (unit : 0 .. UNITS - 1) { assert(done[unit] == 1); done[unit] = 0 } }
    }
}

active [2] proctype helper()
{
    byte seen_first, seen_end, task;
end_idle:
    do
    :: atomic { first < stop -> seen_first = first; seen_end = stop }
#ifdef READ_BEFORE_TAKING
        task = description;
#endif
        if
        :: atomic { first == seen_first && stop == seen_end -> stop-- }
#ifndef READ_BEFORE_TAKING
            task = description;
#endif
            if
            :: work(seen_end - 1, task); returned++
#ifdef RETURN_BEFORE_MARK
            :: returned++; failed[seen_end - 1] = true
#else
            :: failed[seen_end - 1] = true; returned++
#endif
            fi
        :: first != seen_first || stop != seen_end
        fi
    od
}
