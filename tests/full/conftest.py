"""The slow tests share the fixtures and helpers of tests/readers."""

import runpy
import sys
from pathlib import Path

import pytest

READERS = Path(__file__).resolve().parents[1] / "readers"
sys.path.append(str(READERS))
shared = runpy.run_path(str(READERS / "conftest.py"))
cnet_in, cnet, write_idx = shared["cnet_in"], shared["cnet"], shared["write_idx"]
repo = shared["repo"]


@pytest.fixture
def python_with(repo, monkeypatch):
    """python_with(NAME) is a Python that has scripts/requirements/NAME.txt."""
    monkeypatch.syspath_prepend(repo / "scripts")
    from benchmark import context

    return context.python_with
