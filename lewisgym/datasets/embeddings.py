"""A folder of pictures as features, by a pretrained residual network (He et al. 2016) whose weights timm published."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional

from lewisgym import checks

ARCHITECTURES = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
MODEL_FILES = ("config.json", "model.safetensors")
PICTURES_AT_ONCE = 16


def embed_pictures(
    folder: str | os.PathLike[str], model: str | os.PathLike[str] = "timm/resnet18.a1_in1k", device: str = "cpu"
) -> pd.DataFrame:
    """Return a row of features for each picture in a folder and below it, by the pictures' paths in sorted order.

    Args:
        model: The name of one of timm's ResNets on the Hugging Face hub, from which it is downloaded once, or a folder
            that holds its `config.json` and `model.safetensors`.
    """
    folder, device = Path(folder), checks.device(device)
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    names = sorted(path.as_posix() for path in found if not any(part.startswith(".") for part in path.parts))
    if not names:
        raise ValueError(f"{folder} is not a folder with pictures, whose names end in {', '.join(SUFFIXES)}")
    settings, weights = _load_model(model, device)
    features = []
    for start in range(0, len(names), PICTURES_AT_ONCE):
        pixels = np.stack([_pixels(folder / name, settings) for name in names[start : start + PICTURES_AT_ONCE]])
        features.append(resnet(weights, torch.tensor(pixels, device=device).permute(0, 3, 1, 2)).cpu().numpy())
    return pd.DataFrame(np.concatenate(features), pd.Index(names, name="picture"))


def _load_model(model: str | os.PathLike[str], device: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        import huggingface_hub
        import safetensors.torch
    except ImportError as error:
        raise ValueError(f"embed_pictures needs {error.name}: pip install 'lewisgym[pictures]'") from None

    def fetch(name: str) -> Path:
        local = isinstance(model, os.PathLike) or os.path.isdir(model)
        return Path(model, name) if local else Path(huggingface_hub.hf_hub_download(str(model), name))

    try:
        config = json.loads(fetch(MODEL_FILES[0]).read_bytes())
        checks.one_of("its architecture", config.get("architecture"), ARCHITECTURES)
        weights = safetensors.torch.load_file(fetch(MODEL_FILES[1]), device)
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        why = str(error).strip().partition("\n")[0]
        raise ValueError(
            f"model {str(model)!r} must be a ResNet on the hub, or a folder with {' and '.join(MODEL_FILES)}: {why}"
        ) from None
    return config["pretrained_cfg"], {name: own.float() for name, own in weights.items()}


def _pixels(path: Path, settings: Mapping[str, Any]) -> np.ndarray:
    """Return (side, side, 3) the picture's center, upright and on white, in the scale that the network learned from."""
    try:
        with Image.open(path) as stored:
            picture = ImageOps.exif_transpose(stored)
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as a picture: {error}") from None
    if picture.mode.startswith("I;16"):  # Converting would clip these, and not scale them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")
    side, margin = settings["input_size"][-1], (1 - settings["crop_pct"]) / 2
    center = ImageOps.fit(picture, (side, side), Image.Resampling.BICUBIC, bleed=margin)
    return ((np.asarray(center) / 255 - settings["mean"]) / settings["std"]).astype(np.float32)


def resnet(weights: Mapping[str, Tensor], pixels: Tensor) -> Tensor:
    """Return (batch, features) the mean of the last stage's maps, for (batch, 3, height, width) pixels."""

    def layer(maps: Tensor, convolution: str, norm: str, stride: int = 1) -> Tensor:
        kernel = weights[f"{convolution}.weight"]
        maps = functional.conv2d(maps, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        mean, variance, gain, bias = (
            weights[f"{norm}.{own}"] for own in ("running_mean", "running_var", "weight", "bias")
        )
        return functional.batch_norm(maps, mean, variance, gain, bias)

    maps = functional.max_pool2d(layer(pixels, "conv1", "bn1", 2).relu(), 3, 2, 1)
    blocks = sorted({(int(name[5]), int(name.split(".")[1])) for name in weights if name.startswith("layer")})
    for stage, index in blocks:
        block, stride = f"layer{stage}.{index}", 2 if stage > 1 and index == 0 else 1
        depth, residual = 3 if f"{block}.conv3.weight" in weights else 2, maps
        for step in range(1, depth + 1):
            residual = layer(residual, f"{block}.conv{step}", f"{block}.bn{step}", stride if step == depth - 1 else 1)
            residual = residual.relu() if step < depth else residual
        if f"{block}.downsample.0.weight" in weights:
            maps = layer(maps, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        maps = (maps + residual).relu()
    return maps.mean((2, 3))
