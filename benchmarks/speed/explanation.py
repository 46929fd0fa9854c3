"""A new image's lattice explanation on a warm worker, from submit to stored result."""

import statistics
from tempfile import TemporaryDirectory

import timm
import torch
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget

from benchmarks.harness import Figure, real_data, seconds
from pellucid import Client
from tests.servers import eventually, running_server, workers_ready


def bare_grad_cam(settings):
    """One call on a tensor that is ready, at the network's last feature map."""
    network = timm.create_model(settings.backbone, pretrained=True).eval()
    cam = GradCAM(network, [network.get_submodule(network.feature_info[-1]["module"])])
    batch = torch.rand(1, 3, settings.image_size, settings.image_size)
    return lambda: cam(batch, [ClassifierOutputTarget(0)])


def run():
    images = iter(sorted(real_data("breakhis/images").rglob("*.jpg")))
    with TemporaryDirectory() as home, running_server(home):
        client = Client(home=home)
        client.import_dataset(real_data("warwick-qu"), "warwick")
        workers_ready(client, 2)
        trained = client.train("warwick", "lattice", {"test_size": 0.25})
        peer = bare_grad_cam(trained.settings)

        def explain():
            return client.explain(trained, next(images))  # never the same twice, so nothing is cached

        explain(), explain(), peer()
        times = [(seconds(explain), seconds(peer)) for _ in range(11)]
        ours, bare = map(statistics.median, zip(*times, strict=True))
        detail = f"{ours:.3g} s against {bare:.3g} s"
        yield Figure(
            "Explanation with all maps, in bare pytorch-grad-cam calls", ours / bare, at_most=2, detail=detail
        )

        training = client.submit_training("warwick", "lattice", {"repeats": 50})
        eventually(lambda: client.job(training.id).progress > 0.3)
        jobs = [client.wait(*client.submit_explanations(trained, next(images))) for _ in range(5)]
        waits = [job.started - job.created for job in jobs]
        state = client.cancel(training.id).state
        yield Figure(
            "Seconds until an explanation starts while a job trains",
            max(waits),
            at_most=1,
            detail=f"training was then {state}",
        )
