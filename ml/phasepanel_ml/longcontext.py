"""A small causal model of the whole operation so far.

Surgery is remembered by what has happened, for how long, and in what order. Running summaries
give the first two outright, so that they need not be learnt from a few dozen operations. An LSTM
that reads every eighth second of those summaries keeps the order.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from phasepanel_ml.heads import Head

CUES = 32
WINDOWS_S = (4, 16, 64, 256)
UNITS = 64
DROPOUT = 0.2
STRIDE_S = 8
PACE_SIGMA = 0.3
PACE_SPAN_S = 120


class LongContext(Head):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.cues = nn.Linear(width, CUES)
        self.mix = nn.Linear(CUES * (len(WINDOWS_S) + 3) + 1, UNITS)
        self.dropout = nn.Dropout1d(DROPOUT)
        self.memory = nn.LSTM(UNITS, UNITS, batch_first=True)
        self.classify = nn.Sequential(
            nn.Linear(2 * UNITS, UNITS), nn.ReLU(), nn.Linear(UNITS, classes)
        )

    def forward(self, features: Tensor) -> Tensor:
        cues = self.cues(features).relu().mT.contiguous()
        present = self.dropout(self.mix(_summaries(cues).mT).relu().mT).mT
        past = self.memory(present[:, ::STRIDE_S])[0].repeat_interleave(STRIDE_S, dim=1)
        logits: Tensor = self.classify(torch.cat([present, past[:, : present.shape[1]]], dim=2))
        return logits[None]


def _summaries(cues: Tensor) -> Tensor:
    """Each cue now, its recent means, its total and its peak so far; and the time elapsed."""
    clips, _, seconds = cues.shape
    total = cues.cumsum(dim=2)
    means = [(total - functional.pad(total, (w, 0))[..., :seconds]) / w for w in WINDOWS_S]
    minutes = (torch.arange(seconds, device=cues.device) / 60).expand(clips, 1, -1)
    peak = means[1].cummax(dim=2).values
    return torch.cat([cues, *means, total.log1p() / 4, peak, minutes.log1p() / 3], dim=1)


def at_another_pace(seconds: int) -> Tensor:
    """Which seconds to show, so that an operation and each stretch of it run faster or slower."""
    stretches = torch.randn(1) + torch.randn(seconds // PACE_SPAN_S + 1)
    pace = (PACE_SIGMA * stretches).exp().repeat_interleave(PACE_SPAN_S)[:seconds]
    clock = pace.cumsum(dim=0)
    return torch.searchsorted(clock, torch.arange(0.0, float(clock[-1])))
