"""Writes .npy files of noise.

usage: noise_peer ROWS '{"FILE": {"shape": [...], "below": N or null}, ...}'
"""

import json
import sys

import numpy as np

if __name__ == "__main__":
    random = np.random.default_rng(0)
    for path, noise in json.loads(sys.argv[2]).items():
        shape = int(sys.argv[1]), *noise["shape"]
        if noise["below"]:
            np.save(path, random.integers(0, noise["below"], shape, np.int32))
        else:
            np.save(path, random.standard_normal(shape, np.float32))
