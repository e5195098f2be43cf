"""The workloads in other frameworks. Each runs as a program, in its own environment."""
