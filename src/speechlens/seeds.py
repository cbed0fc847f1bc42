"""Digests of content, and the seeds that derive from them."""

import hashlib
import json


def digest(*parts: object) -> str:
    """A hash of JSON-like values that is the same in every process and on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def derive_seed(seed: int, *unit: object) -> int:
    """The seed of one unit of work, so that its result does not depend on what ran before it."""
    return int(digest(seed, *unit)[:8], 16)
