"""The parts of scripts/from-keras."""
