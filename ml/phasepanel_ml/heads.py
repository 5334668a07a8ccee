"""The heads, which turn a trunk's features into logits without looking at a later second."""

import torch
from torch import Tensor, nn
from torch.nn import functional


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
        self.lstm = nn.LSTM(width, 512, batch_first=True)
        self.classify = nn.Linear(512, classes)

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.classify(self.lstm(features)[0])
        return logits[None]

    def every_second(self, features: Tensor) -> Tensor:
        """Each second's answer comes from a fresh buffer that ends on it.

        Four fifths of an LSTM step is the product with its input, which overlapping buffers
        share. So that is computed once, and all buffers then advance together.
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


class _Residual(nn.Module):
    def __init__(self, maps: int, dilation: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.ConstantPad1d((2 * dilation, 0), 0.0),  # on the past's side only
            nn.Conv1d(maps, maps, 3, dilation=dilation),
            nn.ReLU(),
            nn.Conv1d(maps, maps, 1),
            nn.Dropout(0.5),
        )

    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = self.layers(maps)
        return maps + change


def _tecno_stage(width: int, classes: int, maps: int = 64, layers: int = 9) -> nn.Sequential:
    residuals = (_Residual(maps, 2**layer) for layer in range(layers))
    return nn.Sequential(nn.Conv1d(width, maps, 1), *residuals, nn.Conv1d(maps, classes, 1))


class Tecno(Head):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.first = _tecno_stage(width, classes)
        self.second = _tecno_stage(classes, classes)

    def forward(self, features: Tensor) -> Tensor:
        first = self.first(features.transpose(1, 2))
        return torch.stack([first, self.second(first.softmax(dim=1))]).transpose(2, 3)
