"""The operators. Each is made from its declaration; `help(fn.resize)` shows its arguments.

All take `name`, for errors, reports and the key of their draws, and `device`. Called on arrays
outside a pipeline they run at once, and then also take `batch_size` and `layout`.
"""

import sys as _sys

from dalliance import _help, _old_names
from dalliance.fn import decoders as decoders
from dalliance.fn import experimental as experimental
from dalliance.fn import io as io
from dalliance.fn import noise as noise
from dalliance.fn import random as random
from dalliance.fn import readers as readers
from dalliance.fn import reductions as reductions
from dalliance.fn import segmentation as segmentation
from dalliance.fn import transforms as transforms
from dalliance.fn._color import *  # noqa: F403
from dalliance.fn._control import *  # noqa: F403
from dalliance.fn._detection import *  # noqa: F403
from dalliance.fn._dropout import *  # noqa: F403
from dalliance.fn._filtering import *  # noqa: F403
from dalliance.fn._headers import *  # noqa: F403
from dalliance.fn._permutation import *  # noqa: F403
from dalliance.fn._properties import *  # noqa: F403
from dalliance.fn._recipes import *  # noqa: F403
from dalliance.fn._resampling import *  # noqa: F403
from dalliance.fn._sources import *  # noqa: F403
from dalliance.fn._tensors import *  # noqa: F403
from dalliance.fn._volumes import *  # noqa: F403
from dalliance.fn._warping import *  # noqa: F403

_old_names.add_to(_sys.modules[__name__])
_help.add_to(_sys.modules[__name__])
