"""The environment variables that let a DALI script run without an edit."""

import os


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")


def cpu_only() -> bool:
    """Whether pipelines run on the CPU by default, whatever device their graphs ask for."""
    return _is_set("DALLIANCE_CPU_ONLY")


def like_dali() -> bool:
    """Whether epochs end as DALI's do, and the mistakes that DALI lets pass are run."""
    return _is_set("DALLIANCE_LIKE_DALI")


LIKE_DALI_REMEDY = "to run it as DALI does, set DALLIANCE_LIKE_DALI=1"
