"""Speaker verification that stays right when the channel or the speaking style changes.

Names are imported when first used, so that the command line starts quickly.
"""

import lazy_loader

from crossvoice.runtime.forks import forks_wait

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = forks_wait()(__getattr__)  # a child forked during an import would wait for it for ever
