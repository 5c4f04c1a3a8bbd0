// shmem/collective/roll_call.h: a root and two other ranks make two calls. Any rank may skip a
// call, or lose its patience at any time. All must get the same answer, and a yes only if none has
// skipped.

#define OTHERS 2
#define CALLS 2

byte ticket[OTHERS];
byte verdict, granted;
bool has_yes[CALLS + 1], has_no[CALLS + 1]; // only for the assertions

inline answer(yes)
{
    atomic {
        if
        :: yes -> has_yes[number] = true
        :: else -> has_no[number] = true
        fi;
        assert(!(has_yes[number] && has_no[number]))
    }
}

inline decide(wish)
{
    atomic {
        has_decided = verdict < 2 * number;
        verdict = (has_decided -> 2 * number + wish : verdict)
    }
}

inline call_roll()
{
    grants = true;
    for (rank : 0 .. OTHERS - 1) {
        if
        :: ticket[rank] == number
        :: grants = false
        fi
    }
#ifdef GRANT_BY_STORE
    verdict = 2 * number + grants;
#else
    decide(grants);
    grants = grants && has_decided;
#endif
    if
    :: grants -> granted = number
    :: else
    fi
}

active proctype root()
{
    byte number, rank;
    bool grants, has_decided;
    for (number : 1 .. CALLS) {
        if
        :: grants = false
        :: call_roll()
        fi;
        answer(grants)
    }
}

inline await_verdict()
{
    do
    ::
#ifdef GRANTED_FIRST
        is_granted = granted == number;
        seen = verdict;
#elif defined VERDICT_ALONE
        seen = verdict;
        is_granted = seen == 2 * number + 1;
#else
        seen = verdict;
        is_granted = granted == number;
#endif
        if
        :: is_granted || (seen >= 2 * number && seen != 2 * number + 1) -> break
        :: !is_granted && seen == 2 * number + 1 -> granted == number
        :: !is_granted && seen < 2 * number -> decide(false)
        fi
    od
}

active [OTHERS] proctype other()
{
    byte number, seen;
    bool is_granted, has_decided;
    for (number : 1 .. CALLS) {
        if
        :: is_granted = false
        :: ticket[_pid - 1] = number; await_verdict()
        fi;
        answer(is_granted)
    }
}
