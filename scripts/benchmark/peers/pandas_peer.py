"""Seconds for pandas to read a CSV file, not counting its own start."""

import sys
import time

import pandas  # type: ignore[import-untyped]

from benchmark.peers import common

if __name__ == "__main__":
    start = time.perf_counter()
    table = pandas.read_csv(sys.argv[1])
    seconds = time.perf_counter() - start
    common.report(f"pandas {pandas.__version__}", [seconds], float(table["label"].mean()))
