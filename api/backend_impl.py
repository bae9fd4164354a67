"""Another name under which DALI scripts import `backend`."""

from dalliance.backend import *  # noqa: F403
