"""Chunks and random streams depend on the job alone, never on the number of workers."""

import math
import zlib
from itertools import pairwise

import numpy as np


def even_chunks(total: int, largest: int) -> list[slice]:
    count = math.ceil(total / max(largest, 1))
    return [slice(*ends) for ends in pairwise(total * k // max(count, 1) for k in range(count + 1))]


def stream(seed: int, purpose: str, *chunk: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *chunk])
