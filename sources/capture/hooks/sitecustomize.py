"""Python runs this at its start, since `ratetop run` puts this folder first in PYTHONPATH.

Any version of Python must be able to parse it.
"""

import os
import sys

if sys.hexversion >= 0x03080000 and os.environ.get("RATETOP_CAPTURE") and "ratetop_hook" not in sys.modules:
    try:
        import ratetop_hook

        ratetop_hook.install()
    except Exception:  # the program runs unhooked
        pass

# The program gets its own sys.path, and the sitecustomize that this one hides.
_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [_entry for _entry in sys.path if os.path.abspath(_entry) != _here]
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if getattr(_error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this)
