"""A short text that is equal for equal contents, in any process."""

import hashlib
from dataclasses import fields, is_dataclass

import numpy as np


def digest(value: object) -> str:
    if is_dataclass(value):
        value = [type(value).__name__, *(getattr(value, field.name) for field in fields(value))]
    if hasattr(value, "items"):
        value = sorted(value.items(), key=lambda item: str(item[0]))
    if isinstance(value, np.ndarray):
        content = repr(value.shape).encode() + value.tobytes()
    elif isinstance(value, list | tuple):
        content = " ".join(map(digest, value)).encode()
    else:
        content = repr(float(value) if isinstance(value, float) else value).encode()
    return hashlib.sha256(content).hexdigest()
