"""What the benchmark measures. rmabench.c and shape.h explain how a workload is written."""

from dataclasses import dataclass, replace

KIB, MIB = 1 << 10, 1 << 20
OPERATIONS = ("put", "get", "accumulate")
SWEPT_KINDS = ("allocate", "create")
SWEPT_SIZES = tuple(8 << power for power in range(23))
COLLECTIVES = ("bcast", "reduce", "allreduce", "allgather")
COLLECTIVE_SIZES = SWEPT_SIZES[::2]
# What the target does meanwhile, by group.
SWEEPS = {"sweep": "one", "computing": "busy", "sending": "both"}
# The groups that search many rows for one that is behind.
SURVEYS = ("strides", "fresh", "collectives", *SWEEPS)


@dataclass(frozen=True)
class Row:
    """One measurement: a workload, the window it runs on, and its name in reports."""

    title: str
    workload: str
    kind: str = "shared"
    ranks: int = 2
    bypass: bool = False
    defers: bool = False
    size: int = 0  # of a sweep's row, or of one that a quick run leaves out

    @property
    def is_opt_in(self) -> bool:
        return self.bypass or self.defers or self.kind in ("alloc_mem", "remap")

    @property
    def is_collective(self) -> bool:
        return self.workload.split("/")[1] in ("barrier", *COLLECTIVES)

    @property
    def times_type_constructor(self) -> bool:
        """Most of such a row's time passes before any one-sided component is called."""
        return "/fresh_" in self.workload and "/scatter:" in self.workload


def size_text(size: int) -> str:
    """A byte count in the largest unit that divides it."""
    unit, name = next((u, n) for u, n in ((MIB, "MiB"), (KIB, "KiB"), (1, "B")) if size % u == 0)
    return f"{size // unit} {name}"


def contiguous(operation: str, size: int) -> Row:
    return Row(f"{operation} {size_text(size)}", f"one/{operation}/bytes:{size}")


def swept(group: str, operation: str, size: int, kind: str) -> Row:
    state = "" if group == "sweep" else f", target {group}"
    workload = f"{SWEEPS[group]}/{operation}/bytes:{size}"
    return Row(f"{operation} {size_text(size)}{state}", workload, kind, size=size)


def collective(name: str, size: int) -> Row:
    return Row(f"{name} {size_text(size)}", f"all/{name}/bytes:{size}", size=size)


def strided(operation: str, block: int, stride: int) -> Row:
    blocks = min(1024, 256 * KIB // block)
    title = f"{operation} {blocks:,} blocks of {size_text(block)}, {size_text(stride)} apart"
    return Row(title, f"one/{operation}/vector:{blocks}:{block}:{stride}")


def on(kind: str, *rows: Row) -> list[Row]:
    return [replace(row, kind=kind) for row in rows]


def life(size: int) -> Row:
    return Row(f"open, fill and free {size_text(size)}", f"all/window_life/bytes:{size}")


def table(size: int) -> Row:
    return Row(f"open, fill, look up and free {size_text(size)}", f"all/table_life/bytes:{size}")


def first(size: int) -> Row:
    return Row(f"open a job's first window, {size_text(size)}", f"first/window/bytes:{size}")


PUT, GET = contiguous("put", 8), contiguous("get", 8)
PUT_WORDS = Row("1,024 puts of 8 B, one flush", "one/put_words/bytes:8192")
FETCH_ADD = Row("fetch-and-add", "one/fetch_add/bytes:8")
SWAP = Row("compare-and-swap", "one/compare_swap/bytes:8")
COLUMN = Row("put a column of 1,024 doubles", "one/put/vector:1024:8:72")
PATCH = Row("accumulate a 32 x 32 patch", "one/accumulate/patch:32:520")
LOCK_PUT_ALL = Row("exclusive lock and put, one target", "all/lock_put/bytes:8")
FENCE = Row("fence", "all/fence/bytes:8")
BARRIER = Row("barrier", "all/barrier/bytes:8")
PING_PONG = Row("a message there and back, beside a window", "all/ping_pong/bytes:8")

FRESH_SHAPES = {
    "4 x 4 patch": "patch:4:520",
    "32 x 32 patch": "patch:32:520",
    "column of 1,024": "vector:1024:8:72",
    "8 scattered": "scatter:8:4093",
    "16 scattered": "scatter:16:4093",
    "24 scattered": "scatter:24:4093",
    "1,024 scattered": "scatter:1024:4093",
}

GROUPS: dict[str, list[Row]] = {
    "small": [
        PUT,
        GET,
        Row("get 8 B, local flush", "one/get_local/bytes:8"),
        PUT_WORDS,
        FETCH_ADD,
        SWAP,
        contiguous("accumulate", 8),
        Row("exclusive lock and put", "one/lock_put/bytes:8"),
        Row("lock_all and unlock_all", "one/lock_all/bytes:8"),
        FENCE,
        Row("post, start, complete, wait", "all/pscw/bytes:8"),
    ],
    "bypass": [
        replace(row, title=f"{row.title}, with --bypass", bypass=True)
        for row in (PUT, GET, PUT_WORDS, FETCH_ADD, SWAP, contiguous("accumulate", 8))
    ],
    "bulk": [
        *(contiguous("put", size) for size in (4 * KIB, 256 * KIB, 2 * MIB, 32 * MIB)),
        *(contiguous("accumulate", size) for size in (8 * KIB, MIB)),
        COLUMN,
        Row("put a face of a 64 x 64 x 64 cube", "one/put/face:2:64"),
        Row("get 1,024 scattered doubles", "one/get/scatter:1024:4093"),
        PATCH,
        life(4 * KIB),
        life(64 * MIB),
    ],
    "tables": [table(8 * MIB), replace(table(256 * MIB), size=256 * MIB)],
    "first": [first(4 * KIB), replace(first(64 * MIB), size=64 * MIB)],
    "contended": [
        Row("fetch-and-add, one counter", "all/fetch_add/bytes:8"),
        Row("fetch-and-add, a counter each", "apart/fetch_add/bytes:8"),
        Row("accumulate 8 KiB, a block each", "apart/accumulate/bytes:8192"),
        Row("shared lock and get, one target", "all/lock_get/bytes:8"),
        LOCK_PUT_ALL,
        *(Row(f"{row.title}, 8 ranks", row.workload, ranks=8) for row in (LOCK_PUT_ALL, FENCE)),
    ],
    "created": [
        *on("create", PUT, GET, PUT_WORDS, contiguous("put", 256 * KIB), FETCH_ADD),
        *on("create", contiguous("accumulate", 8 * KIB), COLUMN, PATCH, life(4 * KIB)),
        *on("dynamic", PUT, COLUMN),
    ],
    "mapped": [*on("alloc_mem", PUT, FETCH_ADD, COLUMN), *on("remap", PUT, FETCH_ADD, COLUMN)],
    "deferred": [
        replace(PUT_WORDS, title=f"{PUT_WORDS.title}, deferred", kind="create", defers=True)
    ],
    "messages": [*on("shared", PING_PONG), *on("create", PING_PONG)],
    "barrier": [BARRIER, replace(BARRIER, title="barrier, 8 ranks", ranks=8)],
    "collectives": [collective(name, size) for name in COLLECTIVES for size in COLLECTIVE_SIZES],
    "strides": [
        strided(operation, block, stride)
        for operation in OPERATIONS
        for block in (1, 4, 8, 16, 24, 64, 200, KIB, 16 * KIB)
        # Close together, a cache line apart, and a page apart, where cache sets collide.
        for stride in sorted({2 * block, block + 64, block + -block % 4096 + 4096})
        if operation != "accumulate" or block % 8 == 0
    ],
    "fresh": [
        Row(f"build type, {operation}, free: {name}", f"one/fresh_{operation}/{shape}")
        for operation in OPERATIONS
        for name, shape in FRESH_SHAPES.items()
    ],
    **{
        group: [
            swept(group, operation, size, kind)
            for kind in SWEPT_KINDS
            for operation in OPERATIONS
            for size in SWEPT_SIZES
        ]
        for group in SWEEPS
    },
}
