"""The status that the script is ending with. Python does not tell it to the functions that run at its exit, and mpi4py
finalises MPI before C's are told."""

import os
import sys
import threading
from typing import NoReturn

from ashlar.errors import Stopped

_given = 0


class _Witness:
    """It goes with a SystemExit. If no Python code is running when that is freed, none has caught it."""

    def __init__(self, code: object) -> None:
        self.status = 0 if code is None else code if isinstance(code, int) else 1

    def __del__(self) -> None:
        global _given
        if not sys.is_finalizing() and sys._getframe().f_back is None:
            _given = self.status if threading.current_thread() is threading.main_thread() else _given


def _witnessed(code: object) -> SystemExit:
    request = SystemExit() if code is None else SystemExit(code)
    vars(request)["_witness"] = _Witness(code)
    return request


def _exit(code: object = None, /) -> NoReturn:
    raise _witnessed(code)


def known() -> int:
    """0 if no failure is known."""
    uncaught = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    return _given or (0 if uncaught is None else Stopped.status if isinstance(uncaught, Stopped) else 1)


if {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"} & set(os.environ):
    sys.exit = _exit
