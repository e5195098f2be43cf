"""Each allocation and each write of a small run fails in turn."""

import os

import pytest
from injection import Injector

pytestmark = [
    pytest.mark.skipif(
        bool(os.environ.get("CNET_SANITIZED")), reason="a sanitizer has its own allocator"
    ),
    pytest.mark.parametrize(("spec", "resume"), [("in memory", False), ("streamed", True)]),
]


@pytest.mark.parametrize("kind", ["memory", "disk"])
def test_one_call_fails(cnet, kind, spec, resume):
    injector = Injector(cnet, kind, spec, resume)
    injector.fail_each(injector.calls)


def test_the_disk_stays_full(cnet, spec, resume):
    injector = Injector(cnet, "disk", spec, resume)
    injector.fail_each(injector.calls, "+")
