"""A sample of the failures that tests/full/test_every_failure.py injects."""

import os

import pytest
from injection import Injector

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("CNET_SANITIZED")), reason="a sanitizer has its own allocator"
)


@pytest.mark.parametrize("kind", ["memory", "disk"])
@pytest.mark.parametrize(("spec", "resume"), [("in memory", False), ("streamed", True)])
def test_a_failure_is_reported_and_nothing_is_damaged(cnet, kind, spec, resume):
    injector = Injector(cnet, kind, spec, resume)
    injector.fail_each(injector.sample())
