"""The program behind scripts/bench."""

from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


class Problem(Exception):
    """Something that the user can put right, in one line."""
