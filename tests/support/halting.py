"""The command, stopped by a signal just before its Nth change to any output.

`python -m support.halting SIGNAL N ONLY ARGUMENTS...`
"""

import itertools
import os
import runpy
import signal
import sys
import threading

_CHANGES = {"os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir"}


def halt_before(number, moment, only=""):
    """Count the changes to paths that hold `only`. Renewals of the lease come by the clock."""
    from sichuan.outputs.store.bucket import BucketPath

    counter = itertools.count(1)

    def count(*paths):
        is_counted = only in str(paths) and threading.current_thread() is threading.main_thread()
        if is_counted and next(counter) == moment:
            os.kill(os.getpid(), number)

    def counted(change):
        return lambda path, *rest, **more: count(str(path)) or change(path, *rest, **more)

    sys.addaudithook(lambda event, paths: event in _CHANGES and count(*paths))
    for name in ("put", "unlink", "unlink_if_still"):
        setattr(BucketPath, name, counted(getattr(BucketPath, name)))


if __name__ == "__main__":
    name, moment, only, *arguments = sys.argv[1:]
    halt_before(signal.Signals[name], int(moment), only)
    sys.argv = ["sichuan", *arguments]
    runpy.run_module("sichuan", run_name="__main__")
