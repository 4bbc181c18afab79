"""How much work may run side by side."""

import os


def cores() -> int:
    """Count the cores that this process may use. In a container that can be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
