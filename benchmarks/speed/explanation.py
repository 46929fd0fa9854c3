"""A new image's lattice explanation on a warm worker, from submit to stored result."""

import statistics
from tempfile import TemporaryDirectory

import timm
import torch
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget

from benchmarks.harness import Figure, real_data, seconds
from pellucid import Client
from pellucid.vision.zoo import SIZES, ZOO
from tests.servers import eventually, running_server, workers_ready


def bare_grad_cam(settings):
    """One call on a tensor that is ready, at the layer that pytorch-grad-cam advises for a transformer."""
    size = SIZES[settings.backbone]
    network = timm.create_model(ZOO[settings.backbone], pretrained=True, img_size=size, num_classes=2).eval()

    def as_grid(tokens):
        return tokens[:, network.num_prefix_tokens :].mT.unflatten(2, network.patch_embed.grid_size)

    cam = GradCAM(network, [network.blocks[-1].norm1], reshape_transform=as_grid)
    batch = torch.rand(1, 3, size, size)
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
        eventually(lambda: client.job(training.id).progress > 0.15)
        jobs = [client.wait(*client.submit_explanations(trained, next(images))) for _ in range(5)]
        waits = [job.started - job.created for job in jobs]
        state = client.cancel(training.id).state
        yield Figure(
            "Seconds until an explanation starts while a job trains",
            max(waits),
            at_most=1,
            detail=f"training was then {state}",
        )
