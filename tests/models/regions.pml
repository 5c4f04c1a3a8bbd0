// shmem/share/regions.c: a reader looks up any address at any time, while the owner attaches and
// detaches. Readers write nothing, so one stands for all.
//
// The owner makes the stores that regions.c makes for one sequence of calls, which has a single and
// a double rotation, the removal of the root and of a leaf, and a slot that is used again.
//
// A hit must be a whole region that was attached at some time during the search, and stay attached
// for as long as the version stays. A miss must not overlook one that was attached throughout.

#define NONE 0
#define SLOTS 3
#define MOST_HEIGHT 4
#define ADDRESSES 7

// The regions. Their numbers serve as their places.
#define A 1
#define B 2
#define C 3
#define D 4 // covers B's address
#define BASE(region) (region == D -> 2 : 2 * region - 1)
#define BYTES(region) (region == D -> 3 : 1)
#define HOLDS(base, bytes) (base <= address && address < base + bytes)
#define OVERLOOKED(region) (throughout >> region & 1 && HOLDS(BASE(region), BYTES(region)))

typedef Slot { byte low, high, stamp, base, bytes, place }

Slot slots[SLOTS + 1];
byte root, edits, detaches;

// Sets of regions, which only the assertions read. While a call is under way, its region is perhaps
// attached, but not surely. The last two cover the time since the search began.
byte perhaps, surely, at_some_time, throughout;

inline begin_attach(region, node)
{
    atomic { perhaps = perhaps | 1 << region; at_some_time = at_some_time | 1 << region; edits++ }
    slots[node].base = BASE(region);
    slots[node].bytes = BYTES(region);
    slots[node].place = region;
    slots[node].low = NONE;
    slots[node].high = NONE;
    slots[node].stamp++
}

inline end_attach(region, new_root)
{
    root = new_root;
    atomic { edits++; surely = surely | 1 << region }
}

inline begin_detach(region)
{
    atomic { surely = surely & ~(1 << region); throughout = throughout & surely; edits++ }
#ifdef VERSION_FIRST
    detaches++
#endif
}

inline end_detach(region, node, new_root)
{
    root = new_root;
    edits++;
#ifdef VERSION_FIRST
    atomic { slots[node].stamp++; perhaps = perhaps & ~(1 << region) }
#else
    slots[node].stamp++;
    atomic { detaches++; perhaps = perhaps & ~(1 << region) }
#endif
}

active proctype owner()
{
    begin_attach(A, 1);
    end_attach(A, 1);

    begin_attach(B, 2);
    slots[1].high = 2;
    end_attach(B, 1);

    begin_attach(C, 3);
    slots[2].high = 3;
    slots[1].high = NONE; slots[2].low = 1; // B rises above A
    end_attach(C, 2);

    begin_detach(B);
    slots[3].low = 1; // C is the heir
    end_detach(B, 2, 3);

    begin_attach(D, 2);
    slots[1].high = 2;
    slots[1].high = NONE; slots[2].low = 1; // D rises above A
    slots[3].low = 2;
    slots[3].low = NONE; slots[2].high = 3; // and above C
    end_attach(D, 2);

    begin_detach(A);
    slots[2].low = NONE;
    end_detach(A, 1, 2)
}

inline find_node_below()
{
    atomic { node = root; best = NONE; depth = 0 }
    do
    :: atomic { node != NONE && depth < MOST_HEIGHT; below = slots[node].base <= address }
        d_step {
            best = (below -> node : best);
            node = (below -> slots[node].high : slots[node].low);
            below = false;
            depth++
        }
    :: atomic { node == NONE || depth == MOST_HEIGHT; node = NONE; depth = 0; break }
    od
}

#if defined NO_SECOND_STAMP
#define IS_VOUCHED_FOR (stamp % 2 == 1)
#elif defined FREE_SLOT_COUNTS
#define IS_VOUCHED_FOR (stamp == slots[best].stamp)
#else
#define IS_VOUCHED_FOR (stamp % 2 == 1 && stamp == slots[best].stamp)
#endif

#ifdef MISS_DURING_EDIT
#define STOOD_STILL (edits_before == edits)
#else
#define STOOD_STILL (edits_before % 2 == 0 && edits_before == edits)
#endif

active proctype reader()
{
    byte address, version, edits_before, node, best, depth, stamp, base, bytes, place;
    bool below, hit;
    atomic { select (address : 0 .. ADDRESSES - 1) }
    atomic { version = detaches; at_some_time = perhaps; throughout = surely }
    do
    :: edits_before = edits;
        find_node_below();
        if
        :: best != NONE ->
            stamp = slots[best].stamp;
            base = slots[best].base;
            bytes = slots[best].bytes;
            place = slots[best].place;
            hit = IS_VOUCHED_FOR && HOLDS(base, bytes)
        :: else
        fi;
        if
        :: hit ->
            assert(base == BASE(place) && bytes == BYTES(place) && at_some_time >> place & 1);
            assert(version != detaches || perhaps >> place & 1);
            break
        :: !hit && STOOD_STILL ->
            assert(!OVERLOOKED(A) && !OVERLOOKED(B) && !OVERLOOKED(C) && !OVERLOOKED(D));
            break
        :: else ->
            d_step { edits_before = 0; best = NONE; stamp = 0; base = 0; bytes = 0; place = 0 }
        fi
    od
}
