"""A trunk joined to a head."""

import torch
from torch import Tensor, nn

from phasepanel_ml import hardware
from phasepanel_ml.heads import Head, Linear, Lstm, Tecno
from phasepanel_ml.longcontext import LongContext
from phasepanel_ml.trunks import Encoder
from phasepanel_spec.models import Family, Model


def make_head(model: Model, *, width: int, classes: int) -> Head:
    match model.family:
        case Family.LINEAR:
            return Linear(width, classes)
        case Family.LSTM:
            assert model.sees_s
            return Lstm(width, classes, buffer_s=model.sees_s)
        case Family.TECNO:
            return Tecno(width, classes)
        case Family.LONGCONTEXT:
            return LongContext(width, classes)


class Network(nn.Module):
    """Reads clips of pictures if it has an encoder, and clips of features if not."""

    feature_mean: Tensor
    feature_scale: Tensor

    def __init__(
        self, model: Model, *, width: int, classes: int, encoder: Encoder | None = None
    ) -> None:
        super().__init__()
        self.model = model
        self.classes = classes
        self.encoder = encoder
        self.head = make_head(model, width=width, classes=classes)
        self.register_buffer("feature_mean", torch.zeros(width))
        self.register_buffer("feature_scale", torch.ones(width))
        self.to(hardware.device())

    def train(self, mode: bool = True) -> "Network":
        super().train(mode)
        if self.encoder and self.model.clip_s != 1:
            # Batch statistics would show a clip's later frames to its earlier ones.
            for module in self.encoder.modules():
                if isinstance(module, nn.modules.batchnorm._BatchNorm):
                    module.eval()
        return self

    def standardised(self, features: Tensor) -> Tensor:
        copy = features.to(hardware.device(), torch.float32, copy=True)
        return copy.sub_(self.feature_mean).div_(self.feature_scale)

    def forward(self, clips: Tensor) -> Tensor:
        if self.encoder:
            clips = self.encoder(clips.flatten(0, 1)).unflatten(0, clips.shape[:2])
        logits: Tensor = self.head(self.standardised(clips))
        return logits

    @torch.no_grad()
    def probabilities(self, features: Tensor) -> Tensor:
        """The probabilities (seconds, classes) for one operation's (seconds, features)."""
        self.eval()
        return self.head.every_second(self.standardised(features)).softmax(dim=1).cpu()
