"""A worker for one client, for when no server is up. It runs the jobs whose ids arrive on standard input."""

import os
import queue
import threading

from pellucid.config import Config
from pellucid.store import Store
from pellucid_worker.runner import Runner
from pellucid_worker.sweeper import Sweeper


def serve() -> None:
    store = Store(Config.load())
    runner = Runner(store)
    job_ids: queue.SimpleQueue[int | None] = queue.SimpleQueue()

    def listen() -> None:
        with open(0, closefd=False) as lines:
            for line in lines:
                job_ids.put(int(line))
        runner.stop()
        job_ids.put(None)

    threading.Thread(target=listen, daemon=True).start()
    with Sweeper(store, runner):
        while (job_id := job_ids.get()) is not None:
            runner.run_one(job_id)
    # The client is waiting, and unloading torch takes most of a second.
    os._exit(0)


if __name__ == "__main__":
    serve()
