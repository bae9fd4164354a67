"""DALI's class interface: `ops.Resize(size=224)(x)` is `fn.resize(x, size=224)`.

There is a class for each function of `fn`, and for each of its old names.
"""

import sys as _sys

from dalliance import _classes, _old_names
from dalliance import fn as _fn
from dalliance._classes import Compose as Compose

_classes.fill(_sys.modules[__name__], _old_names.all_names(_fn))
