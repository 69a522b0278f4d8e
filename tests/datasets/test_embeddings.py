"""Pictures as features, by a small residual network whose weights are in a local folder."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import lewisgym
from lewisgym.datasets import embed_pictures

save_file = pytest.importorskip("safetensors.torch", reason="it comes with the extra `pictures`").save_file

COLORS = ["black", "blue", "gold", "green", "red", "white"]
SETTINGS = {"input_size": [3, 32, 32], "crop_pct": 0.95, "mean": [0.4, 0.5, 0.6], "std": [0.2, 0.25, 0.3]}


class Residual(nn.Module):
    def __init__(self, n_inputs, n_outputs, stride):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(n_inputs, n_outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(n_outputs)
        self.conv2, self.bn2 = nn.Conv2d(n_outputs, n_outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(n_outputs)
        shortcut = nn.Conv2d(n_inputs, n_outputs, 1, stride, bias=False), nn.BatchNorm2d(n_outputs)
        self.downsample = nn.Sequential(*shortcut[: 2 * (stride > 1)])

    def forward(self, maps):
        return (self.downsample(maps) + self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu()))).relu()


@pytest.fixture
def network(tmp_path):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = nn.Sequential()
        stem = {"conv1": nn.Conv2d(3, 8, 7, 2, 3, bias=False), "bn1": nn.BatchNorm2d(8), "act": nn.ReLU()}
        stages = {"layer1": [Residual(8, 8, 1)], "layer2": [Residual(8, 16, 2), Residual(16, 16, 1)]}
        parts = stem | {"pool": nn.MaxPool2d(3, 2, 1)} | {name: nn.Sequential(*own) for name, own in stages.items()}
        for name, part in parts.items():
            network.add_module(name, part)
        network(torch.randn(4, 3, 32, 32))  # This moves the norms' statistics.
    (tmp_path / "model").mkdir()
    save_file(network.state_dict(), tmp_path / "model/model.safetensors")
    (tmp_path / "model/config.json").write_text(json.dumps({"architecture": "resnet18", "pretrained_cfg": SETTINGS}))
    return network.eval()


@pytest.fixture
def pictures(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for color in COLORS:
        Image.new("RGB", (50, 40), color).save(folder / f"{color}.PNG")
    (folder / "notes.txt").write_text("no picture")
    (folder / "._red.png").write_text("no picture either")
    return folder


def test_the_features_are_the_networks_and_a_game_is_learned_on_them(network, pictures, tmp_path):
    features = embed_pictures(pictures, str(tmp_path / "model"))
    assert features.index.tolist() == [f"{color}.PNG" for color in COLORS]
    red = (torch.tensor([1.0, 0, 0]) - torch.tensor(SETTINGS["mean"])) / torch.tensor(SETTINGS["std"])
    wanted = network(red[None, :, None, None].expand(1, 3, 32, 32)).mean((2, 3))[0]
    assert features.loc["red.PNG"].tolist() == pytest.approx(wanted.tolist(), abs=1e-5)

    rules, settings = {"features": features, "context_size": 3, "holdout": 0}, {"steps": 200, "hidden": 32}
    assert lewisgym.run("Message-v0", "reinforce", 1, rules, settings, workers=1, progress=False).table.success[0] > 0.9


@pytest.mark.cuda
@pytest.mark.parametrize("device", ["cuda"])
def test_a_gpu_gives_the_same_features(network, pictures, tmp_path, device):
    there, here = (embed_pictures(pictures, tmp_path / "model", where) for where in (device, "cpu"))
    assert np.allclose(there, here, atol=0.01)  # A GPU convolves with ten bits of mantissa.


def test_pictures_are_read_as_a_viewer_shows_them(network, tmp_path):
    (folder := tmp_path / "kinds").mkdir()
    gray = Image.fromarray(np.random.default_rng(0).integers(256, size=(40, 60), dtype=np.uint8))
    turned = Image.Exif()
    turned[274] = 6
    gray.save(folder / "gray.png")
    gray.transpose(Image.Transpose.ROTATE_90).save(folder / "turned.png", exif=turned)
    Image.fromarray(np.asarray(gray).astype(np.uint16) * 257).save(folder / "deep.png")
    Image.new("RGBA", (9, 9)).save(folder / "clear.png")
    Image.new("RGB", (9, 9), "white").save(folder / "white.png")
    features = embed_pictures(folder, tmp_path / "model")
    for name, like in {"turned": "gray", "deep": "gray", "clear": "white"}.items():
        assert np.allclose(features.loc[f"{name}.png"], features.loc[f"{like}.png"], atol=1e-5)


def test_what_is_wrong_is_named(network, pictures, tmp_path):
    model = tmp_path / "model"
    with pytest.raises(ValueError, match="not a folder with pictures"):
        embed_pictures(model, model)
    with pytest.raises(ValueError, match="must be a ResNet on the hub, or a folder with config"):
        embed_pictures(pictures, pictures)
    (pictures / "cut.jpg").write_bytes(b"\xff\xd8")
    with pytest.raises(ValueError, match=r"cut\.jpg cannot be read"):
        embed_pictures(pictures, model)
    (model / "config.json").write_text('{"architecture": "vit_base"}')
    with pytest.raises(ValueError, match="its architecture"):
        embed_pictures(pictures, model)
