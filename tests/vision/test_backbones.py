import json

import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import timm
import torch

from pellucid.errors import InputError, LimitError
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.vision.augmentation import DRAWS, Augmentation
from pellucid.vision.backbone import create_backbone
from pellucid.vision.checks import likeness
from pellucid.vision.folding import for_inference
from pellucid.vision.geometry import resample
from pellucid.vision.gradcam import class_activation_maps
from pellucid.vision.heads import Head
from pellucid.vision.inference import Runner, computing
from pellucid.vision.tail import Tail, Trunk
from pellucid.vision.zoo import VARIANTS


def images(size, count=2):
    return torch.rand(count, 3, size, size, generator=torch.Generator().manual_seed(0))


def close(found, expected):
    return bool((found - expected).norm() < 1e-3 * expected.norm())


@pytest.mark.parametrize(
    ("name", "layer", "first_trained"),
    [
        ("standard_cnn", "last", "features.2.0.weight"),
        ("efficientnet", "stages", "blocks.5.0.conv_pw.weight"),
        ("vgg16", "stages", "features.24.weight"),  # Keras's block5_conv1
        ("vgg19", "last", "features.28.weight"),
        ("mobilenet", "last", "blocks.4.0.conv_dw.weight"),  # Keras's conv_dw_12
        ("resnet50", "earlier", "layer3.0.conv1.weight"),
        ("inception_v3", "last", "Mixed_7a.branch3x3_1.conv.weight"),
        ("test_vit", "stages", "blocks.5.norm1.weight"),
        ("test_mambaout", "last", "stages.3.downsample.norm.weight"),  # channels last
        ("test_maxvit", "stages", "stages.3.blocks.0.conv.shortcut.expand.weight"),
    ],
)
def test_folded_and_split_networks_give_the_same_maps(name, layer, first_trained):
    backbone = create_backbone(name, None if name == "test_maxvit" else 96, "random", layer=layer)
    shape, batch = backbone.architecture, images(backbone.architecture.size)
    maps = backbone(batch)
    assert maps.shape == (2, *shape.grid, shape.channels)
    assert 1e-4 < maps.half().float().std() < 1e4
    vectors = for_inference(Trunk(backbone), "cpu", torch.float32)(batch)
    assert close(Tail(backbone)(vectors).detach(), maps)
    assert (
        next(name for name, weight in backbone.model.named_parameters() if weight.requires_grad)
        == first_trained
    )


def test_a_convolution_that_a_shortcut_also_reads_is_not_folded():
    backbone = create_backbone("resnetv2_18", 64, "random")
    for name, buffer in backbone.named_buffers():
        if name.endswith("running_mean"):
            buffer.normal_(std=0.1)
    assert close(for_inference(backbone, "cpu", torch.float32)(images(64)), backbone(images(64)))


def test_joined_stages_hold_each_cells_mean_and_deviation():
    backbone = create_backbone("test_resnet", 64, "random", layer="stages")
    model, batch = backbone.model, images(64, 1)
    cell = model.act1(model.bn1(model.conv1(backbone.standardised(batch))))[0, :, :16, 16:].flatten(1)
    assert close(
        backbone(batch)[0, 0, 1, : 2 * len(cell)], torch.cat([cell.mean(1), cell.std(1, correction=0)])
    )


@pytest.mark.parametrize("name", ["test_efficientnet", "test_vit"])
def test_a_tile_has_the_same_map_in_any_batch(name):
    runner = Runner(create_backbone(name, 96, "random"), "cpu", "auto")
    tiles = np.random.default_rng(0).integers(0, 256, (runner.batch_size, 96, 96, 3), np.uint8)
    assert np.allclose(runner(tiles[-1:]), runner(tiles)[-1:], rtol=2e-3, atol=1e-6)


def test_no_hook_outlives_an_error():
    backbone = create_backbone("test_vit", 64, "random", layer="stages")
    with pytest.raises(RuntimeError):
        backbone(images(64).double())
    assert not any(module._forward_hooks for module in backbone.modules())


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", ["test_resnet", "test_vit"])
def test_heatmaps_match_pytorch_grad_cam(name, variant):
    """`benchmarks accuracy cnn_heatmaps` does the same on the pretrained zoo."""
    pytest.importorskip("pytorch_grad_cam")
    from benchmarks.plain_networks import plain_twin

    torch.manual_seed(0)
    backbone, batch = create_backbone(name, 160, "random"), images(160, 1)
    maps, head = backbone(batch), Head(backbone.architecture.channels, 3, members=2)
    head.standardise_by(maps.mean(dim=(0, 1, 2)), maps.std(dim=(0, 1, 2)))
    twin = plain_twin(backbone.model.requires_grad_(), head.requires_grad_(False))
    for target, heat in enumerate(
        class_activation_maps(head.standardised(maps), head.above, variant=variant)
    ):
        theirs = twin.heatmap(backbone.standardised(batch)[0], target, variant)
        assert likeness(resample(heat.reshape(backbone.architecture.grid), 160, 160), theirs) > 0.999


def test_grad_cam_by_hand():
    activations = np.array([[3.0, 0.0], [1.0, 2.0]])
    heat = class_activation_maps(activations, lambda a: torch.stack([(a[:, 0] ** 2).sum(), -a.sum()]))
    assert heat.tolist() == [[12, 4], [0, 0]]  # the first channel's mean gradient is (6 + 2) / 2


def test_a_local_file_gives_its_own_network_at_another_size(tmp_path):
    torch.manual_seed(0)
    model = timm.create_model("test_vit").eval()
    safetensors.torch.save_file(model.state_dict(), file := tmp_path / "mine.safetensors")
    backbone = create_backbone("test_vit", None, str(file))
    assert backbone.architecture.size == 160
    assert close(backbone(images(160)).flatten(1, 2), model.forward_features(images(160) * 2 - 1)[:, 1:])
    assert create_backbone("test_vit", 64, str(file)).architecture.grid == (4, 4)
    for other in "test_resnet", "vgg16":
        with pytest.raises(InputError, match="Check that the weights are this network's"):
            create_backbone(other, 64, str(file))


def test_a_pickle_is_never_loaded(tmp_path):
    torch.save({}, file := tmp_path / "disguised.safetensors")
    with pytest.raises(InputError, match="cannot be read as weights"):
        create_backbone("test_vit", 64, str(file))


@pytest.mark.parametrize("name", ["local-dir:/tmp", "../model", "hf-hub:../x", "hf-hub:a/b@c", "a b", ""])
def test_a_backbone_is_only_ever_a_name(name):
    with pytest.raises(InputError, match="backbone="):
        ImageSettings.parse({"backbone": name})


@pytest.mark.parametrize(
    ("name", "options", "remedy"),
    [
        ("resnet5", {}, "Choose one of standard_cnn"),
        ("resnet50.nobody", {}, "Choose one of standard_cnn"),
        ("test_resnet", {"layer": "layer9"}, "Choose one of act1, layer1"),
        ("inception_v3", {"size": 32}, "another image_size"),
    ],
)
def test_what_cannot_be_built_says_why(name, options, remedy):
    with pytest.raises(InputError, match=remedy):
        create_backbone(name, weights="random", **options)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub that holds only what a test writes in this folder."""

    def download(repository, file):
        if not (tmp_path / file).exists():
            raise ConnectionError
        return str(tmp_path / file)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return tmp_path


def test_weights_that_cannot_be_fetched_say_how_to_supply_them(hub):
    with pytest.raises(InputError, match=r"timm/vgg19\.tv_in1k.*weights to the file's path"):
        create_backbone("vgg19")


def test_a_repository_sets_size_and_normalisation_but_cannot_name_files(hub):
    safetensors.torch.save_file(timm.create_model("test_vit").state_dict(), hub / "model.safetensors")
    config = {
        "architecture": "test_vit",
        "pretrained_cfg": {"input_size": [3, 160, 160], "mean": [0.7, 0.5, 0.7]},
    }
    (hub / "config.json").write_text(json.dumps(config))
    assert create_backbone("lunit").architecture.mean == (0.7, 0.5, 0.7)
    (hub / "config.json").write_text(json.dumps(config | {"model_args": {"checkpoint_path": "other.pth"}}))
    with pytest.raises(InputError, match="could load other files"):
        create_backbone("lunit")


def test_no_tensor_is_left_behind_on_the_cpu():
    """The meta device refuses to mix with the CPU, as a GPU does."""
    backbone, batch = create_backbone("test_resnet", 64, "random", layer="stages"), images(64).to("meta")
    changed = Augmentation(True, 180, 0.1, 0.1, 0.1).apply(batch, np.full((2, DRAWS), 0.5))
    vectors = for_inference(Trunk(backbone), "meta", torch.float32)(changed)
    head = Head(backbone.architecture.channels, 2).to("meta")
    head(head.pool(Tail(backbone.to("meta"))(vectors))).sum().backward()
    assert backbone.model.layer4[0].conv1.weight.grad.is_meta


def test_a_full_gpu_gets_a_remedy():
    with pytest.raises(LimitError, match="Lower batch_size"), computing("cpu"):
        raise torch.OutOfMemoryError
