"""ResNet50 in 8-bit integers, which a CPU multiplies two to four times as fast as floats.

Maps are whole numbers from 0 to 255, each counted in a `step` of its own. The steps are measured
on drawn pictures, so no frame of any procedure shapes the network.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval as folded

from phasepanel_ml import hardware
from phasepanel_spec.models import PAPER_IMAGE_SIZE

DRAWN_PICTURES = 12
# Without VNNI, a CPU sums two products in 16 bits, which weights of 8 bits would overflow.
LARGEST_WEIGHT = 63
# The share of a map's largest value that 255 stands for. Rare peaks are cut for finer steps.
KEPT_RANGE = 0.8


class IntegerResNet(nn.Module):
    """Gives features for bytes shaped (frames, height, width, RGB).

    It is made from a timm ResNet of plain bottlenecks, and the colour statistics that it expects.
    """

    @torch.no_grad()
    def __init__(self, resnet: Any, *, mean: Tensor, std: Tensor) -> None:
        super().__init__()
        # The first convolution reads the pixels as they are, with a border of the mean colour.
        stem = folded(resnet.conv1, resnet.bn1)
        stem.weight.div_(255 * std.view(-1, 1, 1))
        stem.bias.sub_(stem.weight.sum(dim=(2, 3)) @ (255 * mean))
        self._border, stem.padding = stem.padding[0], (0, 0)
        self._mean_colour = _as_bytes(255 * mean)
        pixels = self._bordered(drawn_pictures().to(mean.device)).float()
        maps = resnet.maxpool(stem(pixels)).relu()
        # Its channels differ most in range, so each gets a step of its own.
        peaks = maps.amax(dim=(0, 2, 3))
        step = _step(maps) * (peaks / peaks.max()).clamp(min=0.01).sqrt()
        self.stem = _Convolution(stem, pixels, mean.new_ones(1), step)
        self.blocks = nn.Sequential()
        for layer in (resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4):
            for source in layer:
                self.blocks.append(block := _Bottleneck())
                maps, step = block.fit(source, maps, step)
        self._last_step = step

    def forward(self, pictures: Tensor) -> Tensor:
        maps = self.blocks(_max_pooled(self.stem(self._bordered(pictures))))
        features: Tensor = maps.float().mean(dim=(2, 3)) * self._last_step
        return features

    def _bordered(self, pictures: Tensor) -> Tensor:
        (count, height, width, _), edge = pictures.shape, self._border
        whole = self._mean_colour.repeat(count, height + 2 * edge, width + 2 * edge, 1)
        whole[:, edge:-edge, edge:-edge] = pictures
        return whole.permute(0, 3, 1, 2)


def drawn_pictures() -> Tensor:
    """Always the same (pictures, height, width, RGB): patches of colour, smooth to rough."""
    count, size, random = DRAWN_PICTURES, PAPER_IMAGE_SIZE, torch.Generator().manual_seed(0)
    smoothness = torch.linspace(0.2, 0.9, count).view(-1, 1, 1, 1)

    def noise(*shape: int) -> Tensor:
        return torch.randn(count, *shape, generator=random)

    def clouds(channels: int) -> Tensor:
        total = torch.zeros(count, channels, size, size)
        for side in (2, 4, 8, 16, 32, 64, 128):
            grain = functional.interpolate(noise(channels, side, side), size, mode="bicubic")
            total += grain * side**-smoothness
        return (total / total.std(dim=(1, 2, 3), keepdim=True)).permute(0, 2, 3, 1)

    patches, palettes = clouds(6).argmax(dim=3), noise(6, 1) + 0.5 * noise(6, 3)
    colours = palettes[torch.arange(count).view(-1, 1, 1), patches]
    return _as_bytes(255 * (colours + 0.7 * clouds(1) + 0.2 * clouds(3) - 0.3).sigmoid())


class _Bottleneck(nn.Module):
    def fit(self, source: Any, maps: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
        """From the drawn pictures' maps before `source` and their step, give those after it."""
        one, two = folded(source.conv1, source.bn1), folded(source.conv2, source.bn2)
        three = folded(source.conv3, source.bn3)
        first = one(maps).relu()
        second = two(first).relu()
        self.first = _Convolution(one, maps, step, _step(first))
        self.second = _Convolution(two, first, _step(first), _step(second))
        self.shortcut: Callable[[Tensor], Tensor] = nn.Identity()
        shortcut, lift = maps, maps.new_zeros(1)
        if source.downsample is not None:
            # The shortcut can be negative. So it is lifted here, and lowered again in the sum.
            downsample = folded(*source.downsample)
            shortcut = downsample(maps)
            lift = -shortcut.amin(dim=(0, 2, 3))
            lifted = _step(shortcut + lift.view(-1, 1, 1))
            self.shortcut = _Convolution(downsample, maps, step, lifted, lift)
            step = lifted
        third = (three(second) + shortcut).relu()
        self.third = _Convolution(three, second, _step(second), _step(third), -lift)
        self._shortcut_scale = float(step / _step(third))
        return third, _step(third)

    def forward(self, maps: Tensor) -> Any:
        return self.third(self.second(self.first(maps)), self.shortcut(maps), self._shortcut_scale)


class _Convolution(nn.Module):
    """From bytes to bytes, so that cutting off at zero is its ReLU."""

    def __init__(
        self, source: Any, maps: Tensor, step_in: Tensor, step_out: Tensor, lift: Tensor | int = 0
    ) -> None:
        super().__init__()
        step_in = step_in.view(-1, 1, 1)
        exact = source.weight * step_in / step_out.view(-1, 1, 1, 1)
        scales = exact.abs().amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-12) / LARGEST_WEIGHT
        # Each weight takes on the rounding errors of those before it in its kernel. Neighbouring
        # pixels are alike, so the errors then cancel.
        sums = (exact / scales).flatten(2).cumsum(dim=2).round()
        weights = functional.pad(sums, (1, 0)).diff().clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        weights = weights.reshape(exact.shape)
        # What rounding still costs on an average input goes into the bias.
        lost = (exact - weights * scales).sum(dim=(2, 3)) @ (maps / step_in).mean(dim=(0, 2, 3))
        self._weights, self._scales = weights, scales.flatten()
        self._bias = (source.bias + lift) / step_out + lost
        self._shape = (source.stride, source.padding, source.dilation, source.groups)
        self._packed: Tensor | None = None

    def forward(self, maps: Tensor, residual: Tensor | None = None, scale: float = 0) -> Any:
        """A `residual` is added at this `scale`, and may be overwritten."""
        if not hardware.is_x86_cpu():  # the same sums, in floats
            sums = functional.conv2d(maps.float(), self._weights, None, *self._shape)
            total = sums * self._scales.view(-1, 1, 1) + self._bias.view(-1, 1, 1)
            return _as_bytes(total if residual is None else total + scale * residual)
        ops = torch.ops.onednn
        if self._packed is None:  # the best layout depends on the input's size
            whole = self._weights.to(torch.int8).contiguous()
            self._packed = ops.qconv_prepack(whole, self._scales, 1.0, 0, *self._shape, maps.shape)
        operands = (maps, 1.0, 0, self._packed, self._scales, torch.zeros(1, dtype=torch.int64))
        result = (self._bias, *self._shape, 1.0, 0, None)
        if residual is None:
            return ops.qconv_pointwise(*operands, *result, "none", [], "")
        return ops.qconv2d_pointwise.binary(
            *operands, residual, *result, scale, 0, "sum", 1.0, "none", [], ""
        )


def _max_pooled(maps: Tensor) -> Tensor:
    """ResNet's pooling of 3 by 3 pixels. Torch's own refuses bytes in this layout."""
    maps = functional.pad(maps, (1, 1, 1, 1))
    for axis in (2, 3):
        maps = functools.reduce(torch.maximum, maps.unfold(axis, 3, 2).unbind(-1))
    return maps


def _step(maps: Tensor) -> Tensor:
    return (KEPT_RANGE * maps.max() / 255).clamp(min=1e-12)


def _as_bytes(maps: Tensor) -> Tensor:
    return maps.round_().clamp_(0, 255).to(torch.uint8)
