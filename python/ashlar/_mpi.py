"""Starts MPI when it is first needed, and ends it after the last simulation."""

import atexit
import sys
import weakref
from typing import Protocol

from ashlar import _core
from ashlar.errors import BadInput, SystemFailure


class Communicator(Protocol):
    """One of mpi4py's."""

    def py2f(self) -> int: ...


class Closable(Protocol):
    def close(self) -> None: ...


live: "weakref.WeakSet[Closable]" = weakref.WeakSet()
_started_here = False


def handle_of(comm: Communicator | None) -> int:
    global _started_here
    if _core.mpi_has_ended():
        raise SystemFailure("MPI has been finalised, and cannot start again in this process")
    if comm is None:
        if not _core.mpi_has_begun():
            _core.begin_mpi()
            _started_here = True
        return _core.world()
    if not hasattr(comm, "py2f") or not comm:
        raise BadInput(f"comm is {comm!r}; give one of mpi4py's communicators, and not a null one")
    if not _core.mpi_has_begun():
        raise SystemFailure("mpi4py has not started Ashlar's MPI; build it with the one that 'ashlar info' names")
    return comm.py2f()


@atexit.register
def _end() -> None:
    for simulation in list(live):
        simulation.close()
    if not _started_here or _core.mpi_has_ended():
        return

    # A rank that fails alone would wait here for the others. If it just leaves, the launcher ends them.
    if _core.rank_and_size(_core.world())[1] == 1 or not hasattr(sys, "last_value"):
        _core.end_mpi()
