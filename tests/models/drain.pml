// shmem/queue/drain.c, vm_update.c and inbox.c: two puts and then a fetching accumulate on the same bytes. The
// origin's system calls may stop at any byte, and either side then goes on from `done`. Meanwhile
// another thread of the target adds to one element, under the stripe.
//
// Every byte must be accumulated exactly once and fetch what was put, and whoever owns the stripe
// must see whole elements. Restoring a torn element cannot fail: its bytes were just written.

#define ELEMENT 2
#define BYTES 6
#define MESSAGES 3
#define ACCUMULATE 2
#define FAILURES 3
#define SHARED ELEMENT // the offset of the other thread's element

#define START(number) (number == 1 -> BYTES / 2 : 0)
#define LENGTH(number) (number == ACCUMULATE -> BYTES : BYTES / 2)

// The three kinds of operand differ in their decimal digit, and by offset.
#define PUT(offset) (offset + 1)
#define ADDEND(offset) (10 * (offset + 1))
#define OTHERS 100
#define HAS_ADDEND(offset) (memory[offset] % OTHERS >= 10)

#ifdef OPERAND_FROM_START
#define OPERAND(offset) ADDEND(offset - done[ACCUMULATE])
#else
#define OPERAND(offset) ADDEND(offset)
#endif

#ifdef TARGET_IGNORES_DONE
#define TARGET_START 0
#else
#define TARGET_START done[next]
#endif

// The lane.
byte done[MESSAGES], result[BYTES], next;
bool consuming;

// The target.
byte memory[BYTES];
bool stripe_is_owned, other_has_added;

#define own_stripe() atomic { !stripe_is_owned; stripe_is_owned = true }

inline note_done(end)
{
    do
    :: next < end && moved >= LENGTH(next) - done[next] ->
        moved = moved - (LENGTH(next) - done[next]);
        next++
    :: next < end && moved < LENGTH(next) - done[next] ->
#ifdef DONE_OVERWRITTEN
        done[next] = moved;
#else
        done[next] = done[next] + moved;
#endif
        refused = true;
        break
    :: else -> break
    od;
    moved = 0
}

// One process_vm_writev of `value` to each offset `at` from `first` on. Sets `moved`.
inline write_from(first, value)
{
    at = first;
    do
    :: atomic { at < BYTES; memory[at] = value; at++; moved++ }
    :: atomic { at < BYTES && failures < FAILURES; failures++; break }
    :: at == BYTES -> break
    od
}

inline update_rest()
{
    if
    :: atomic { failures < FAILURES; failures++ } // the read falls short
    :: d_step {
            for (at : done[next] .. BYTES - 1) {
                old[at] = memory[at];
                result[at] = old[at]
            }
            skip
        }
        write_from(done[next], old[at] + OPERAND(at));
#ifdef RESTORE_WITHOUT_STRIPE
        stripe_is_owned = false;
        own_stripe();
#endif
        do
        :: moved % ELEMENT ->
#ifndef NO_RESTORE
            memory[done[next] + moved - 1] = old[done[next] + moved - 1];
#endif
            moved--
        :: else -> break
        od
    fi
}

inline drain()
{
    if
    :: next < ACCUMULATE ->
        write_from(START(next) + done[next], PUT(at));
        note_done(ACCUMULATE)
    :: else ->
        own_stripe();
        update_rest();
        stripe_is_owned = false;
        note_done(MESSAGES)
    fi
}

active proctype origin()
{
    byte old[BYTES], at, moved, failures;
    bool refused;
    do
    :: atomic { next < MESSAGES && !consuming; consuming = true }
        do
        :: next < MESSAGES && !refused -> drain()
        :: else -> break
        od;
        atomic { consuming = false; refused = false; at = 0 }
    :: next == MESSAGES && other_has_added -> break
    od;
    for (at : 0 .. BYTES - 1) {
        assert(memory[at] == PUT(at) + ADDEND(at) + (at / ELEMENT == SHARED / ELEMENT) * OTHERS);
        assert(result[at] % OTHERS == PUT(at))
    }
}

inline carry_out()
{
    if
    :: next < ACCUMULATE ->
        for (at : START(next) + TARGET_START .. START(next) + LENGTH(next) - 1) {
            memory[at] = PUT(at)
        }
    :: else ->
        own_stripe();
        for (at : TARGET_START .. BYTES - 1) {
            atomic { result[at] = memory[at]; memory[at] = memory[at] + OPERAND(at) }
        }
        stripe_is_owned = false
    fi
}

active proctype target()
{
    byte at;
end:
    do
    :: atomic { next < MESSAGES && !consuming; consuming = true }
        carry_out();
        next++;
        atomic { consuming = false; at = 0 }
    od
}

active proctype other_thread()
{
    next >= ACCUMULATE; // a put is not atomic
    own_stripe();
    assert(HAS_ADDEND(SHARED) == HAS_ADDEND(SHARED + 1));
    memory[SHARED] = memory[SHARED] + OTHERS;
    memory[SHARED + 1] = memory[SHARED + 1] + OTHERS;
    atomic { stripe_is_owned = false; other_has_added = true }
}
