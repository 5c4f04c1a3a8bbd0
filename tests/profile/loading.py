#!/usr/bin/env python3
"""The tools are in a process only when a command asks for them."""

import re
import subprocess
from pathlib import Path

from jobs import LAUNCH, SHMWIN, build, run

PLUGINS = Path(SHMWIN).parents[2]


def symbols(file: str, *options: str) -> set[str]:
    listing = subprocess.check_output(["nm", *options, PLUGINS / file], text=True)
    return set(re.findall(r"\bshmwin_\w+", listing))


program = build(Path(__file__).resolve().with_name("maps.c"))
for command, expected in (
    ("run", {"mca_osc_shmwin.so"}),
    ("profile", {"mca_osc_shmwin.so", "libshmwin_tools.so"}),
):
    output = run(command, *LAUNCH, "-n", "1", program)
    mapped = set(re.findall(r"r-xp .*/(\w*shmwin\w*\.so)$", output, re.MULTILINE))
    assert mapped == expected, f"{command} maps {mapped}"

of_tools = symbols("libshmwin_tools.so", "--defined-only")
of_plugin = symbols("mca_osc_shmwin.so", "--defined-only")
for name in ("shmwin_journal", "shmwin_record_call", "shmwin_check_start"):
    assert name in of_tools - of_plugin, f"{name} is not the tools' alone"

exported = symbols("mca_osc_shmwin.so", "--dynamic", "--defined-only")
imported = symbols("libshmwin_tools.so", "--dynamic", "--undefined-only")
assert exported == imported, f"exports.map should not differ in {exported ^ imported}"
