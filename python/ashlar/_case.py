"""Python's values as a case's text. What the keys mean is the library's business."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ashlar import _core
from ashlar.errors import BadInput

Path = str | os.PathLike[str]
Sections = Mapping[str, Any]


def encode(text: Path) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise BadInput(f"{text!r} holds a null character")
    return encoded


def text_of(value: object, name: str) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str | int | float | os.PathLike):
        return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    if isinstance(value, list | tuple):
        return ", ".join(text_of(item, name) for item in value)
    raise BadInput(f"'{name}' is {value!r}; give a number, a formula or word as a string, a bool, or a list of those")


def set_keys(case: _core.Case, keys: Iterable[tuple[str, object]]) -> None:
    for name, value in keys:
        case.set(encode(f"{name}={text_of(value, name)}"))


def case_of(sections: Sections) -> _core.Case:
    for name, keys in sections.items():
        if not isinstance(keys, Mapping) or not name.isprintable():
            raise BadInput(f"the section {name!r} needs a plain name and a dict of keys, like 'time': {{'end': 1}}")
    case = _core.Case.from_text(b"case", encode("".join(f"[{name}]\n" for name in sections)))
    set_keys(case, ((f"{name}.{key}", value) for name, keys in sections.items() for key, value in keys.items()))
    return case
