#!/usr/bin/env python3
"""The profile names the right cause, line and rank. usage: causes.py SHMWIN"""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from jobs import LAUNCH, SCRATCH, build, marked, profile, run

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "slow.c"
SLOW = build(SOURCE)


def finds(cause: str, source: Path, mark: str, rank: int | None, *job: str) -> Any:
    screen, figures = profile(*job)
    top = figures["advice"][0]
    assert (top["cause"], [top["place"]], top["rank"]) == (cause, marked(source, mark), rank), (
        screen
    )
    assert top["remedy"] in screen and top["risk"] in screen, screen
    assert all(window["served"] == window["opened"] for window in figures["windows"]), screen
    return figures


def each_cause_is_found() -> None:
    figures = finds("tiny_operations", SOURCE, "tiny", None, SLOW, "tiny")
    (put,) = (place for place in figures["places"] if place["call"] == "MPI_Put")
    assert (put["calls"], put["bytes"], put["usual_bytes"]) == (2_000_000, 16_000_000, 8)
    (flush,) = (place for place in figures["places"] if place["call"] == "MPI_Win_flush")
    assert (flush["calls"], flush["usual_bytes"]) == (2_000_000, 0)
    assert [put["window"]] == marked(SOURCE, "window")
    assert [peer["bytes"] for peer in figures["ranks"][0]["peers"]] == [8_000_000]
    finds("contended_lock", SOURCE, "hot", 1, SLOW, "hot")
    finds("late_rank", SOURCE, "late", 1, SLOW, "late")
    finds("late_rank", SOURCE, "late_origin", 0, SLOW, "late_origin")
    figures = finds("window_per_step", SOURCE, "churn", None, SLOW, "churn")
    assert "shmwin_remap" not in json.dumps(figures["advice"])
    figures = finds("missed_direct_route", SOURCE, "detour", None, SLOW, "detour")
    assert "shmwin_remap" in figures["advice"][0]["remedy"]
    _, figures = profile("--mca", "osc_shmwin_priority", "1", SLOW, "healthy")
    assert [advice["cause"] for advice in figures["advice"]] == ["other_component"]


def lateness_in_collectives_is_found() -> None:
    figures = finds("late_rank", SOURCE, "late_barrier", 1, SLOW, "late_collective")
    found = [
        (it["call"], [it["place"]], it["calls"], it["waited_for"]) for it in figures["collectives"]
    ]
    assert found == [
        ("MPI_Barrier", marked(SOURCE, "late_barrier"), 20, 1),
        ("MPI_Allreduce", marked(SOURCE, "late_sum"), 20, 0),
    ], "and none of those in MPI_Comm_split or MPI_Win_allocate"
    assert figures["collective_ns"] == sum(it["ns"] for it in figures["collectives"])
    assert figures["rma_ns"] == sum(it["ns"] for it in figures["places"])


def remedies(*job: str) -> dict[str, tuple[str, str]]:
    return {it["cause"]: (it["place"], it["remedy"]) for it in profile(*job)[1]["advice"]}


def settings_are_advised_where_they_would_pay() -> None:
    found = remedies(SLOW, "alloc_mem")
    assert list(found) == ["missed_direct_route"], found
    assert "so set osc_shmwin_pool=true" in found["missed_direct_route"][1], found
    assert "missed_direct_route" not in remedies("--mca", "osc_shmwin_pool", "1", SLOW, "alloc_mem")
    site, remedy = remedies(SLOW, "batches")["undeferred_operations"]
    assert [site] == marked(SOURCE, "batches") and "osc_shmwin_defer=writes" in remedy, remedy
    deferred = remedies("--mca", "osc_shmwin_defer", "writes", SLOW, "batches")
    assert "undeferred_operations" not in deferred, deferred


def bindings_are_looked_through() -> None:
    finds("late_rank", HERE / "slow.f90", "late", 1, build(HERE / "slow.f90"))
    finds("late_rank", HERE / "slow.py", "late", 1, "/usr/bin/python3", str(HERE / "slow.py"))


def a_call_site_is_the_users_own() -> None:
    source = HERE / "templates.cpp"
    finds("late_rank", source, "late", 1, build(source))
    finds("late_rank", source, "late", 1, build(source, "-O0"))
    _, figures = profile(build(source, "-g0", "-DTHROUGH_LIBRARY"))
    assert re.fullmatch(r"solver::run\(\) \(\w+\+0x[0-9a-f]+\)", figures["advice"][0]["place"]), (
        figures
    )


def a_healthy_program_gets_no_advice_and_its_names_stay_text() -> None:
    screen, figures = profile(SLOW, "healthy", '%s"\\\x1b[2J\udcff\u00e9')
    assert figures["advice"] == [] and "No advice" in screen and "\x1b" not in screen, screen
    assert figures["windows"][0]["name"] == '%s"\\\x1b[2J\ufffd\u00e9'


def a_killed_job_leaves_its_figures_and_timeline() -> None:
    _, figures = profile(SLOW, "killed", status=None)
    assert figures["status"] != 0 and not figures["ranks"][0]["finished"]
    assert figures["advice"][0]["rank"] == 1
    events = json.loads((SCRATCH / "trace.json").read_text())["traceEvents"]
    waits = [event for event in events if event["ph"] == "X" and event["args"]["waited_for"] == 1]
    assert len(waits) >= 15 and all(event["pid"] == 0 for event in waits)
    phases = [event["ph"] for event in events]
    assert phases.count("b") == phases.count("e") >= 30
    assert not list(SCRATCH.glob("shmwin.*"))


def a_hung_job_shows_where() -> None:
    screen = run("profile", *LAUNCH, "--timeout", "4", "-n", "4", SLOW, "deadlock", status=None)
    assert re.search(r"rank 1 was still in MPI_Win_lock at slow.c:\d+", screen), screen


def without_lines_it_gives_functions() -> None:
    subprocess.run(["strip", "--strip-debug", SLOW, "-o", SCRATCH / "bare"], check=True)
    _, figures = profile("./bare", "late")
    assert re.fullmatch(r"late \(bare\+0x[0-9a-f]+\)", figures["advice"][0]["place"])
    subprocess.run(
        ["strip", build(HERE / "slow.c", "-rdynamic"), "-o", SCRATCH / "bare"], check=True
    )
    _, figures = profile("./bare", "late")
    assert re.fullmatch(r"bare\+0x[0-9a-f]+", figures["advice"][0]["place"]), "late is not exported"


def open_mpis_monitoring_is_fed() -> None:
    if "Open MPI 6.0.0" in run("--version"):
        return  # its monitoring crashes in MPI_Init, without shmwin too
    monitoring = "--mca pml ob1,monitoring --mca pml_monitoring_enable 2"
    monitoring += " --mca pml_monitoring_enable_output 1 -n 2"
    output = run("run", *LAUNCH, *monitoring.split(), SLOW, "healthy")
    assert re.search(rf"^S\t0\t1\t{20 * 8192} bytes\t20 msgs", output, re.MULTILINE), output


def a_truncated_journal_is_named() -> None:
    truncate = f'{SLOW} meetings && truncate -s 999 "$OMPI_MCA_osc_shmwin_profile_dir"/*.1.journal'
    screen, figures = profile(
        "sh", "-c", f'[ "$PMIX_RANK" = 0 ] && exec {SLOW} meetings; {truncate}'
    )
    assert "truncated or damaged: rank 1\n" in screen and figures["missing_ranks"] == [1], screen


def bad_command_lines_cost_no_run() -> None:
    assert "needs a program" in run("profile", "--output", "x.json", status=2)
    assert "needs the name" in run("profile", "--trace", "-n", "2", SLOW, status=2)
    assert "absent/x.json" in run("profile", "--output", "absent/x.json", SLOW, status=1)
    assert "no profile" in run("profile", *LAUNCH, "-n", "1", "sh", "-c", "exit 3", status=3)
    assert "is a program" in run("profile", "--trace", SLOW, "healthy", status=2)
    (SCRATCH / "link").symlink_to("x")
    for same in ("x", "./x", "link"):
        assert "a file each" in run("profile", "--trace=x", f"--output={same}", SLOW, status=2)
    assert (SCRATCH / "link").is_symlink() and not (SCRATCH / "x").exists()
    (SCRATCH / "earlier").write_text("kept")
    run("profile", "--output=earlier", *LAUNCH, "-n", "1", "true", status=1)
    assert (SCRATCH / "earlier").read_text() == "kept"


each_cause_is_found()
lateness_in_collectives_is_found()
settings_are_advised_where_they_would_pay()
bindings_are_looked_through()
a_call_site_is_the_users_own()
a_healthy_program_gets_no_advice_and_its_names_stay_text()
a_killed_job_leaves_its_figures_and_timeline()
a_hung_job_shows_where()
without_lines_it_gives_functions()
open_mpis_monitoring_is_fed()
a_truncated_journal_is_named()
bad_command_lines_cost_no_run()
