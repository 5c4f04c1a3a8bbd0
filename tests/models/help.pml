// shmem/large/origin.c and helper.c: two origins that share one target's task, and that target,
// which may come at any time, or never, and may fail.
//
// Each unit is done exactly once, by its own task's description, before the origin returns. The
// helper works on no unit whose pages the origin has not touched.
#define UNITS 4
#define KEPT 2

byte first, stop; // these and `held` are one word in the code
bool held, has_origin;
byte description;
byte done[UNITS], touched; // only the assertions read them

#define UNCHANGED (first == seen_first && stop == seen_end && held == seen_held)

inline work(unit, task)
{
    atomic { assert(task == description); done[unit]++ }
}

active [2] proctype origin()
{
    byte task = _pid + 1, seen_first, seen_end, unit;
    bool seen_held;
#ifndef NO_CLAIM
    atomic { !has_origin -> has_origin = true }
#endif
    description = task;
#ifndef TOUCH_AFTER_POST
    touched = task;
#endif
    atomic { first = 1; stop = UNITS; held = false }
    touched = task;
    work(0, task);
    do
    :: atomic { seen_first = first; seen_end = stop; seen_held = held }
        if
#ifdef NO_WAIT
        :: seen_first == seen_end -> break
#else
        :: seen_first == seen_end && !seen_held -> break
        :: seen_first == seen_end && seen_held -> !held || first < stop
#endif
        :: else ->
            if
#ifdef FRONT_BY_ADDITION
            :: first++; work(seen_first, task)
#else
            :: atomic { UNCHANGED -> first++ } -> work(seen_first, task)
            :: !UNCHANGED
#endif
            fi
        fi
    od;
    atomic { for (unit : 0 .. UNITS - 1) { assert(done[unit] == 1); done[unit] = 0 } }
    has_origin = false
}

active proctype helper()
{
    byte seen_first, seen_end, task;
    bool seen_held;
end_idle:
    do
    :: atomic { first < stop && stop > KEPT -> seen_first = first; seen_end = stop }
#ifdef READ_BEFORE_TAKING
        task = description;
#endif
        if
        :: atomic { UNCHANGED -> stop--; held = true }
#ifndef READ_BEFORE_TAKING
            task = description;
#endif
            assert(touched == task);
            if
            :: work(seen_end - 1, task); held = false
#ifdef LET_GO_BEFORE_RETURN
            :: held = false; stop++
#else
            :: atomic { held = false; stop++ }
#endif
            fi
        :: !UNCHANGED
        fi
    od
}
