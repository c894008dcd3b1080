"""Ashlar, a discontinuous Galerkin solver for the Euler, Navier-Stokes and MHD equations."""

try:
    from ashlar import _core
except ImportError as cause:
    raise ImportError(
        f"Ashlar's compiled part cannot be loaded: {cause}. It needs the MPI, parallel HDF5, p4est, libpng and Jansson "
        "that it was built with. Install those or load their modules, or install Ashlar anew with pip."
    ) from cause

from ashlar.errors import AshlarError, BadInput, CaseWarning, Stalled, Stopped, SystemFailure, Unphysical
from ashlar.results import Results
from ashlar.simulation import Grid, Simulation

try:
    _core.check_processor()
except SystemFailure as cause:
    raise ImportError(str(cause)) from None

__version__ = _core.version()
__all__ = [
    "AshlarError",
    "BadInput",
    "CaseWarning",
    "Grid",
    "Results",
    "Simulation",
    "Stalled",
    "Stopped",
    "SystemFailure",
    "Unphysical",
]
