"""The MPIs that take turns, and how a job is started on each."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from catalogue import Row

HERE = Path(__file__).resolve().parent
PROGRAM = Path("tests/bench/rmabench")
BYPASS = Path("osc_sm/windows/bypass/libshmwin_bypass.so")
# conda-forge's packages. Intel MPI runs programs that were built for MPICH.
PEERS = {"Open MPI 5": "openmpi=5", "MPICH": "mpich=5", "Intel MPI": "impi_rt"}


@dataclass(frozen=True)
class Sides:
    build: Path
    peers: Path | None  # where they are installed

    def prefix(self, peer: str) -> Path:
        assert self.peers
        return self.peers / peer.lower().replace(" ", "-")

    def install_peers(self) -> None:
        for peer, package in PEERS.items():
            if not self.prefix(peer).exists():
                create = ["micromamba", "create", "--quiet", "--yes", "--override-channels"]
                create += ["--channel", "conda-forge", "--prefix", str(self.prefix(peer)), package]
                subprocess.run(create, check=True)
        for peer in ("Open MPI 5", "MPICH"):
            prefix = self.prefix(peer)
            command = ["gcc", "-O3", f"-I{HERE.parents[1]}", f"-I{prefix}/include"]
            command += [*map(str, HERE.glob("*.c")), f"-L{prefix}/lib", "-lmpi"]
            command += [f"-Wl,-rpath-link,{prefix}/lib", "-o", str(prefix / "rmabench")]
            subprocess.run(command, check=True)

    def peer_command(self, peer: str, stock: str) -> list[str]:
        prefix = self.prefix(peer)
        options = {
            "Open MPI 5": f"--allow-run-as-root --mca pml ob1 --mca btl self,sm --mca osc {stock}",
            "MPICH": "-bind-to core",
            "Intel MPI": "-genv I_MPI_FABRICS shm",
        }[peer].split()
        program = self.prefix("MPICH" if peer == "Intel MPI" else peer) / "rmabench"
        launcher = ["env", f"LD_LIBRARY_PATH={prefix}/lib", f"{prefix}/bin/mpiexec", "-n", "2"]
        return [*launcher, *options, str(program), "stock"]

    def commands(self, row: Row) -> dict[str, list[str]]:
        """By side, up to rmabench's first argument. The peers do not share cores well."""
        stock = "sm" if row.kind in ("shared", "allocate") else "rdma"
        settings = [f"LD_PRELOAD={self.build / BYPASS}"] if row.bypass else []
        settings += ["OMPI_MCA_osc_shmwin_defer=writes"] if row.defers else []
        side, where = str(HERE / "side"), [str(self.build), str(row.ranks)]
        program = str(self.build / PROGRAM)
        commands = {
            "shmwin": [side, "shmwin", *where, *settings, program, "shmwin"],
            "stock": [side, stock, *where, program, "stock"],
        }
        if self.peers and row.ranks == 2:
            commands |= {peer: self.peer_command(peer, stock) for peer in PEERS}
        return commands
