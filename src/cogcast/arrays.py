"""Nested dictionaries of arrays in a safetensors file, which holds no code."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy


def _flatten(tree: dict[str, Any], path: tuple[str, ...] = ()) -> dict[str, np.ndarray]:
    flat: dict[str, np.ndarray] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= _flatten(value, (*path, key))
        else:
            flat[json.dumps([*path, key])] = np.array(value, order="C")
    return flat


def save(tree: dict[str, Any], path: Path) -> None:
    path.write_bytes(safetensors.numpy.save(_flatten(tree)))


def load(path: Path) -> dict[str, Any]:
    """The saved tree, but for its empty branches. The order of its keys is not kept."""
    tree: dict[str, Any] = {}
    for name, value in safetensors.numpy.load(path.read_bytes()).items():
        *branches, key = json.loads(name)
        level = tree
        for branch in branches:
            level = level.setdefault(branch, {})
        level[key] = value
    return tree
