"""The parts of scripts/bench. Only the peers need more than the standard library."""
