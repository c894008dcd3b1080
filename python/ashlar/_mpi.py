"""Starts MPI when it is first needed, and ends it after the last simulation."""

import atexit
import os
import sys
import weakref
from typing import Protocol

from ashlar import _core, _exit_status
from ashlar.errors import BadInput, Stopped, SystemFailure


class Communicator(Protocol):
    """One of mpi4py's."""

    def py2f(self) -> int: ...


class Closable(Protocol):
    def close(self) -> None: ...


live: "weakref.WeakSet[Closable]" = weakref.WeakSet()
_started_here = False
_is_inherited = False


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


def _forget_parent() -> None:
    global _is_inherited
    _is_inherited = _core.mpi_has_begun()
    live.clear()


os.register_at_fork(after_in_child=_forget_parent)


@atexit.register
def _end() -> None:
    if _is_inherited:
        return
    for simulation in list(live):
        simulation.close()
    if not _core.mpi_has_begun() or _core.mpi_has_ended():
        return

    status = _exit_status.known()
    if _started_here and _core.rank_and_size(_core.world())[1] == 1:
        _core.end_mpi()
    elif status not in (0, Stopped.status):
        # The others may be waiting for this rank, and mpi4py is about to wait for them.
        sys.stdout.flush()
        _core.end_job(status)
    _core.end_at_exit(_started_here, status if status == Stopped.status else 0)
