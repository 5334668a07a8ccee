"""The heads, which turn a trunk's features into logits without looking at a later second."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from phasepanel_spec.models import LSTM_UNITS


class Head(nn.Module):
    """`forward` maps (clips, seconds, features) to (stages, clips, seconds, classes).

    Every stage is trained, and the last one answers.
    """

    def every_second(self, features: Tensor) -> Tensor:
        """The logits (seconds, classes) for one operation's (seconds, features)."""
        logits: Tensor = self(features[None])[-1, 0]
        return logits


class Linear(Head):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.classify = nn.Linear(width, classes)

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.classify(features)
        return logits[None]


class Lstm(Head):
    def __init__(self, width: int, classes: int, *, buffer_s: int) -> None:
        super().__init__()
        self.buffer_s = buffer_s
        self.lstm = nn.LSTM(width, LSTM_UNITS, batch_first=True)
        self.classify = nn.Linear(LSTM_UNITS, classes)

    @torch.no_grad()
    def spread_memories(self) -> None:
        """Bias the gates so that the units average over spans from two seconds to the buffer.

        This is the chrono initialisation of Tallec and Ollivier (2018), evenly spaced.
        """
        *_, bias = self.lstm.parameters()
        write, keep, _, _ = bias.chunk(4)
        keep.copy_(torch.linspace(1, max(self.buffer_s - 1, 1), len(keep)).log())
        write.copy_(-keep)

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.classify(self.lstm(features)[0])
        return logits[None]

    def every_second(self, features: Tensor) -> Tensor:
        """Each second's answer comes from a fresh buffer that ends on it.

        Overlapping buffers share the product with their input, which is most of a step.
        So that is computed once, and all buffers then advance together.
        """
        weight, recurrent, bias, recurrent_bias = self.lstm.parameters()
        inputs = functional.linear(features, weight, bias + recurrent_bias)
        hidden = features.new_zeros(len(features), self.lstm.hidden_size)
        cell = torch.zeros_like(hidden)
        for lag in reversed(range(min(self.buffer_s, len(features)))):
            # Buffers that end before second `lag` have not begun.
            gates = torch.addmm(inputs[: len(features) - lag], hidden[lag:], recurrent.T)
            write, keep, candidate, show = gates.chunk(4, dim=1)
            cell[lag:] = keep.sigmoid() * cell[lag:] + write.sigmoid() * candidate.tanh()
            hidden[lag:] = show.sigmoid() * cell[lag:].tanh()
        logits: Tensor = self.classify(hidden)
        return logits


class _Convolution(nn.Conv1d):
    """A convolution that reads no later second, over (clips, seconds, maps).

    It is one matrix product, which a CPU learns from twice as fast as from torch's own.
    """

    def forward(self, maps: Tensor) -> Tensor:
        (taps,), (step,), seconds = self.kernel_size, self.dilation, maps.shape[1]
        if taps > 1:
            past = functional.pad(maps, (0, 0, (taps - 1) * step, 0))
            maps = torch.cat([past.narrow(1, tap * step, seconds) for tap in range(taps)], dim=2)
        return functional.linear(maps, self.weight.mT.flatten(1), self.bias)


class _HalfDropout(nn.Module):
    """Dropout of one half that gets eight choices from each random number, and so is quicker."""

    def forward(self, maps: Tensor) -> Tensor:
        if not self.training:
            return maps
        draws = maps.new_empty(maps.numel() // 8, dtype=torch.int64).random_(-(2**63), None)
        zeros_and_twos = draws.view(torch.uint8) & 2
        return maps * zeros_and_twos.view_as(maps).to(maps.dtype)


class _Residual(nn.Module):
    def __init__(self, maps: int, dilation: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Identity(),  # Stored weights are named by their layer's position.
            _Convolution(maps, maps, 3, dilation=dilation),
            nn.ReLU(),
            _Convolution(maps, maps, 1),
            _HalfDropout(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = self.layers(maps)
        return maps + change


def _tecno_stage(width: int, classes: int, maps: int = 64, layers: int = 9) -> nn.Sequential:
    residuals = (_Residual(maps, 2**layer) for layer in range(layers))
    return nn.Sequential(_Convolution(width, maps, 1), *residuals, _Convolution(maps, classes, 1))


class Tecno(Head):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.first = _tecno_stage(width, classes)
        self.second = _tecno_stage(classes, classes)

    def forward(self, features: Tensor) -> Tensor:
        first = self.first(features)
        return torch.stack([first, self.second(first.softmax(dim=2))])
