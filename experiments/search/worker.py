"""The process of one worker. Its crew writes the plan to its standard input, and holds it open."""

import os
import pickle
import signal
import sys
import threading

from common.runtime import start_tensorflow


def _end_with_crew() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the other end closes, however its process ended
    os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the chief
    plan, folder = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_crew, daemon=True).start()
    start_tensorflow()
    from experiments.search.trials import Worker

    Worker(plan, folder).search()
