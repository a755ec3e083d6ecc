"""rung's native module and its command. They stand outside `rung` so that the command starts without NumPy."""

import signal
import sys


def main() -> int:
    """The `rung` command."""
    # Imported late, so that `confined` can set its limits before the module reserves memory.
    from . import native

    # Python's own handler would hold back Ctrl-C until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return native.command(["rung", *sys.argv[1:]])
