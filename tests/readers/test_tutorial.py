"""The commands of cnet-tutorial(7), as they stand on its page, against an installed cnet."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(
    bool(os.environ.get("CNET_SANITIZED")), reason="only a sanitized host can load this library"
)
def test_every_way_to_deploy_gives_the_same_answers(cnet, install, manual_blocks, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    install(cnet, prefix)
    (caller,) = [block for block in manual_blocks("cnet-onnx.7.md") if "import csv" in block]
    (cnet.folder / "caller.py").write_text(caller)
    environment = os.environ | {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
        "CNET_DATA_DIR": "",
        "CNET_THREADS": "1",
    }
    printed = {}
    for block in manual_blocks("cnet-tutorial.7.md"):
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", block],
            cwd=cnet.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, block + done.stderr
        assert "warning" not in done.stderr
        printed[block] = done.stdout

    def output_of(command):
        (output,) = [text for block, text in printed.items() if command in block]
        return output

    rows = list(csv.DictReader(io.StringIO(output_of("--x new.csv"))))
    assert [(row["id"], row["late"]) for row in rows] == [("B1", "no"), ("B2", "yes")]
    expected = [(row["late"], pytest.approx(float(row["p_yes"]), abs=1e-6)) for row in rows]
    for command in "python3 ask.py", "cc late.c":
        answers = [line.split() for line in output_of(command).splitlines()]
        assert [(name, float(chance)) for name, chance in answers] == expected
    lines = output_of("python3 caller.py").splitlines()
    answers = [answer for line in lines for answer in json.loads(line).values()]
    assert [(item["class_name"], item["probabilities"][1]) for item in answers] == expected
