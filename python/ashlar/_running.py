"""Steps to the end, with a progress bar and a clean stop on Ctrl-C."""

import contextlib
import signal
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from tqdm.auto import tqdm

from ashlar import _core
from ashlar.errors import Stopped


@contextlib.contextmanager
def stopping_on_interrupt(simulation: _core.Simulation) -> Iterator[None]:
    """The step after Ctrl-C writes a checkpoint. KeyboardInterrupt follows, so that a whole sweep ends too."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupted = False

    def stop(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        simulation.request_stop()

    earlier = signal.signal(signal.SIGINT, stop)
    try:
        yield
    except Stopped as stopped:
        if interrupted:
            raise KeyboardInterrupt(str(stopped)) from None
        raise
    finally:
        signal.signal(signal.SIGINT, earlier)
    if interrupted:
        raise KeyboardInterrupt("the run had just finished")


def step_to_the_end(simulation: _core.Simulation, description: Mapping[str, Any], show_progress: bool) -> None:
    end, most_steps = description["end"], description["max_steps"]
    layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}" if end or most_steps else "{elapsed}{postfix}"

    def share_done() -> float:
        return min(
            1.0, max(simulation.time() / end if end else 0, simulation.steps() / most_steps if most_steps else 0)
        )

    with tqdm(
        total=1, initial=share_done(), bar_format=layout, disable=not show_progress, delay=0.5, miniters=0
    ) as bar:
        while not simulation.finished():
            simulation.step()
            if show_progress:
                bar.set_postfix_str(f"step {simulation.steps()}, t = {simulation.time():.4g}", refresh=False)
                bar.update(share_done() - bar.n)
