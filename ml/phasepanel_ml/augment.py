"""Augmentation of whole batches on the training device. Each clip gets one draw of each change."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from phasepanel_spec.augmentation import BLUR_SIGMA, BRIGHTNESS, ERASED_SIDE

BLUR_RADIUS = 4


def augmented(clips: Tensor, *, probability: float, rotation_degrees: float) -> Tensor:
    """Change (clips, seconds, height, width, RGB) from 0 to 255, keeping that shape and range."""
    count, seconds, height, width, _ = clips.shape

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(count, device=clips.device).uniform_(low, high)

    def sometimes(values: Tensor | float, otherwise: float) -> Tensor:
        return torch.where(uniform(0, 1) < probability, values, otherwise)

    # With a clip's frames as the channels of one picture, they all change alike.
    planes = clips.permute(0, 1, 4, 2, 3).reshape(count, -1, height, width).float()
    limit = math.radians(rotation_degrees)
    planes = _turned(planes, mirror=sometimes(-1.0, 1), angle=sometimes(uniform(-limit, limit), 0))
    planes = _blurred(planes, sigma=sometimes(uniform(*BLUR_SIGMA), 1e-3))
    planes = (planes * sometimes(uniform(*BRIGHTNESS), 1).view(-1, 1, 1, 1)).clamp_(0, 255)
    rows = _band(height, sometimes(uniform(*ERASED_SIDE), 0), uniform(0, 1))
    columns = _band(width, uniform(*ERASED_SIDE), uniform(0, 1))
    planes.masked_fill_(rows[:, None, :, None] & columns[:, None, None, :], 0)
    return planes.reshape(count, seconds, 3, height, width).permute(0, 1, 3, 4, 2).contiguous()


def _turned(planes: Tensor, *, mirror: Tensor, angle: Tensor) -> Tensor:
    cos, sin, zero = angle.cos(), angle.sin(), torch.zeros_like(angle)
    matrices = torch.stack([mirror * cos, -sin, zero, mirror * sin, cos, zero], dim=1)
    grid = functional.affine_grid(matrices.view(-1, 2, 3), list(planes.shape), align_corners=False)
    return functional.grid_sample(planes, grid, align_corners=False)


def _blurred(planes: Tensor, *, sigma: Tensor) -> Tensor:
    offsets = torch.arange(-BLUR_RADIUS, BLUR_RADIUS + 1, device=planes.device)
    kernels = (-0.5 * (offsets / sigma[:, None]) ** 2).softmax(dim=1)
    # With the clips as channels, one grouped convolution gives each its own kernel.
    grouped = functional.pad(planes.transpose(0, 1), [BLUR_RADIUS] * 4, mode="replicate")
    grouped = functional.conv2d(grouped, kernels[:, None, None, :], groups=len(planes))
    grouped = functional.conv2d(grouped, kernels[:, None, :, None], groups=len(planes))
    return grouped.transpose(0, 1)


def _band(pixels: int, share: Tensor, place: Tensor) -> Tensor:
    """For each clip, which pixels along one side lie in a band of that share of the side."""
    along = torch.arange(pixels, device=share.device) / pixels - (place * (1 - share))[:, None]
    return (along >= 0) & (along < share[:, None])
