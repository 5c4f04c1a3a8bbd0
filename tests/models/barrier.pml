// shmem/sync/barrier.c: five ranks in an uneven tree, for any number of episodes.
//
//     root (node 2) -+- node 1 -+- node 0 - ranks 0 and 1
//                    +- rank 3  +- rank 2
//                    +- rank 4
//
// The counters have 4 bits in place of 32, so the search passes through their wrap.

#define RANKS 5
#define ROOT 2
#define WRAP 16
#define FAN_IN(node) (node == ROOT -> 3 : 2)
#define LEAF (_pid < 2 -> 0 : (_pid == 2 -> 1 : ROOT))

#if defined PLAIN_COMPARISON
#define REACHED(node, count) (arrivals[node] >= (count) % WRAP)
#elif defined EXACT_COUNT
#define REACHED(node, count) (arrivals[node] == (count) % WRAP)
#else
#define REACHED(node, count) ((arrivals[node] + WRAP - (count) % WRAP) % WRAP < WRAP / 2)
#endif

#define RELEASED(node) (episode[_pid] * (FAN_IN(node) + 1))
#ifdef ARRIVAL_RELEASES
#define AWAITED(node) (RELEASED(node) + WRAP - 1)
#else
#define AWAITED(node) RELEASED(node)
#endif
#define HAS_ARRIVED(rank) ((episode[rank] + WRAP - episode[_pid]) % WRAP <= 1)

byte arrivals[ROOT + 1];
byte episode[RANKS];

inline add_one()
{
    arrivals[node] = (arrivals[node] + 1) % WRAP
}

inline climb()
{
    do
    :: node < ROOT ->
        atomic { add_one(); last = arrivals[node] == (RELEASED(node) + WRAP - 1) % WRAP }
        if
        :: last -> node++
        :: else -> REACHED(node, AWAITED(node)); break
        fi
    :: else ->
        add_one();
        REACHED(ROOT, episode[_pid] * FAN_IN(ROOT));
        break
    od
}

active [RANKS] proctype rank()
{
    byte node;
    bool last;
    do
    :: atomic { episode[_pid] = (episode[_pid] + 1) % WRAP; node = LEAF }
        climb();
        do
        :: node > LEAF -> atomic { node--; add_one() }
        :: else -> break
        od;
        assert(HAS_ARRIVED(0) && HAS_ARRIVED(1) && HAS_ARRIVED(2) && HAS_ARRIVED(3) &&
               HAS_ARRIVED(4))
    od
}
