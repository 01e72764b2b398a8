"""Every random stream derives from the project's one seed."""

import hashlib


def derive_seed(seed: int, *purpose: str) -> int:
    """Return a seed that depends on `seed` and the purpose's name, and on nothing else.

    Naming streams, where numbering them would do, means that adding one changes no other.
    """
    digest = hashlib.sha256("\0".join([str(seed), *purpose]).encode()).digest()
    return int.from_bytes(digest[:4], "big")
