"""Prints a spec as JSON, for the Pythons that cannot read YAML.

Numbers such as 1/255 are worked out, each layer is a mapping, and keys that are null are left out.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import yaml


def plain(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: plain(value) for key, value in node.items() if value is not None}
    if isinstance(node, list):
        return [plain(value) for value in node]
    if isinstance(node, str) and re.fullmatch(r"-?[\d.]+(e[-+]?\d+|/[\d.]+)", node):
        top, _, bottom = node.partition("/")
        return float(top) / float(bottom or 1)
    return node


if __name__ == "__main__":
    spec = plain(yaml.safe_load(Path(sys.argv[1]).read_text()))
    layers = spec["model"]["layers"]
    layers[:] = [{"type": layer} if isinstance(layer, str) else layer for layer in layers]
    print(json.dumps(spec))
