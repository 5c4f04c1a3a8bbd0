#!/usr/bin/env python3
"""A job runs to its end where the journals find no room. usage: full_tmpdir.py SHMWIN"""

import os
import subprocess
import sys
from pathlib import Path

from jobs import ENVIRONMENT, LAUNCH, SCRATCH, build, run

SKIPPED = 77
UNSHARE = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]

if sys.argv[2:] != ["inside"]:
    if subprocess.run([*UNSHARE, "true"], check=False).returncode:
        sys.exit(SKIPPED)
    sys.exit(subprocess.run([*UNSHARE, *sys.argv, "inside"], check=False).returncode)

slow = build(Path(__file__).resolve().with_name("slow.c"))
small = SCRATCH / "small"
small.mkdir()
# Open MPI keeps its own files elsewhere.
elsewhere = ("OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base", "PMIX_SERVER_TMPDIR")
ENVIRONMENT.update(dict.fromkeys(elsewhere, str(SCRATCH)), TMPDIR=str(small))

subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16k", "tmpfs", small], check=True)
try:
    for command in ("profile", "check"):
        output = run(command, *LAUNCH, "-n", "2", slow, "meetings", status=1)
        assert "No space left on device" in output and "Bus error" not in output, output
        assert "every rank's journal is truncated" in output, output

    # The others go on where only one rank finds no room.
    ENVIRONMENT["TMPDIR"] = str(SCRATCH)
    for command, setting in (("profile", "profile_dir"), ("check", "races_dir")):
        script = f'[ "$OMPI_COMM_WORLD_RANK" = 0 ] || export OMPI_MCA_osc_shmwin_{setting}="$0"'
        job = ["sh", "-c", f'{script}; exec "$@"', str(small), slow, "meetings"]
        output = run(command, *LAUNCH, "-n", "2", *job)
        assert "left out, because the journal is missing: rank 1\n" in output, output
finally:
    subprocess.run(["umount", "--lazy", small], check=True)
