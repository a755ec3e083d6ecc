"""`python -m _rung.confined SECONDS BYTES ARGUMENT...` runs the `rung` command within that time and memory.

The process sets its own limits, so they hold even if its parent dies.
"""

import resource
import signal
import sys

from . import main


def confine(seconds: float, memory: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    inherited, _ = resource.getrlimit(resource.RLIMIT_AS)
    if inherited == resource.RLIM_INFINITY or inherited > memory:
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)


if __name__ == "__main__":
    confine(seconds=float(sys.argv.pop(1)), memory=int(sys.argv.pop(1)))
    sys.exit(main())
