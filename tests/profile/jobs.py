"""What the tests of "shmwin profile" and "shmwin check" share: building and running a job."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SHMWIN = str(Path(sys.argv[1]).resolve())
KEPT = tempfile.TemporaryDirectory()
SCRATCH = Path(KEPT.name)
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("OMPI_MCA_")},
    "TMPDIR": str(SCRATCH),
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}
LAUNCH = ["--allow-run-as-root", "--oversubscribe"]


def build(source: Path, *flags: str) -> str:
    program = SCRATCH / f"{source.stem}{len(flags)}{source.suffix[1:]}"
    compiler = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpifort"}[source.suffix]
    subprocess.run([compiler, "-g", "-O1", source, *flags, "-o", program], cwd=SCRATCH, check=True)
    return str(program)


def start(*words: str) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [SHMWIN, *words],
        cwd=SCRATCH,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def run(*words: str, status: int | None = 0) -> str:
    process = start(*words)
    output = process.communicate()[0]
    assert status in (None, process.returncode), f"{words}: {process.returncode}\n{output}"
    return output


def profile(*job: str, status: int | None = 0) -> tuple[str, Any]:
    options = ["--output", "figures.json", "--trace=trace.json", *LAUNCH, "-n", "2"]
    screen = run("profile", *options, *job, status=status)
    figures = json.loads((SCRATCH / "figures.json").read_text())
    assert (figures["format"], figures["version"]) == ("shmwin-profile", 1)
    return screen, figures


def marked(source: Path, mark: str) -> list[str]:
    """The call sites whose lines end in a comment with this word in it."""
    lines = enumerate(source.read_text().splitlines(), 1)
    return [f"{source.name}:{number}" for number, line in lines if f"@{mark}" in line.split()]
