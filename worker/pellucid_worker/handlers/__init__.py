"""One handler per kind of job. Each ends by publishing, which also ends the job."""

from collections.abc import Callable

from pellucid_worker.handlers.evaluate import evaluate
from pellucid_worker.handlers.explain import explain
from pellucid_worker.handlers.predict import predict
from pellucid_worker.handlers.train import train
from pellucid_worker.session import Session

HANDLERS: dict[str, Callable[[Session], None]] = {
    "train": train,
    "evaluate": evaluate,
    "predict": predict,
    "explain": explain,
}
