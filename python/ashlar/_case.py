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


def encode_path(path: Path) -> bytes:
    return encode(os.path.expanduser(path))


def path_option(value: object, name: str) -> bytes:
    """False is none. A Path is never one of the words "none" and "auto"."""
    if isinstance(value, bool | np.bool_):
        if value:
            example = '"auto"' if name == "restart" else '"out"'
            raise BadInput(f"{name} is True; give a path, as in {name}={example}")
        return b"none"
    text = text_of(value, name)
    return encode_path(f"./{text}" if isinstance(value, os.PathLike) and text in ("none", "auto") else text)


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
        text = text_of(value, name)
        case.set(encode(f"{name}={os.path.expanduser(text) if name == 'mesh.file' else text}"))


def case_of(sections: Sections) -> _core.Case:
    for name, keys in sections.items():
        if not isinstance(keys, Mapping) or not name.isprintable():
            raise BadInput(f"the section {name!r} needs a plain name and a dict of keys, like 'time': {{'end': 1}}")
    case = _core.Case.from_text(b"case", encode("".join(f"[{name}]\n" for name in sections)))
    set_keys(case, ((f"{name}.{key}", value) for name, keys in sections.items() for key, value in keys.items()))
    return case
