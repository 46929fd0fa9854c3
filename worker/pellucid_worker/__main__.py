"""`python -m pellucid_worker QUEUE`: a Celery worker for one queue, on one device."""

import logging
import sys
from typing import Any

from celery import signals

from pellucid.broker import RING, Broker
from pellucid.config import Config
from pellucid.lifeline import stop_with_parent
from pellucid.store import Store
from pellucid_worker.runner import Runner
from pellucid_worker.sweeper import Sweeper


def serve(queue: str) -> None:
    stop_with_parent()
    store = Store(Config.load())
    broker = Broker(store)
    runner = Runner(store)
    sweeper = Sweeper(store, runner, queue, broker)

    @broker.app.task(name=RING)
    def ring() -> None:
        runner.drain(queue)

    @signals.worker_ready.connect(weak=False)
    def look_at_the_table(**_: Any) -> None:
        broker.ring(queue)

    @signals.worker_shutting_down.connect(weak=False)
    def give_back_the_job(**_: Any) -> None:
        runner.stop()

    with sweeper:
        runner.warm_up(queue)
        # Solo, because prefork forbids child processes and breaks CUDA.
        options = ["--pool=solo", f"--queues={queue}", f"--hostname={runner.name}", "--loglevel=WARNING"]
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        broker.app.worker_main(["--quiet", "worker", *options, *quiet])


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    serve(sys.argv[1])
