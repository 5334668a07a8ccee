"""One step of learning, as each model prescribes it."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from phasepanel_ml import hardware, longcontext
from phasepanel_ml.augment import augmented
from phasepanel_ml.heads import Lstm
from phasepanel_ml.network import Network
from phasepanel_spec.tasks import UNLABELLED, Settings


class Learner:
    """Teaches an untrained network. The number of training seconds decides how."""

    def __init__(
        self, network: Network, settings: Settings, class_weights: Tensor, *, labelled_s: int = 0
    ) -> None:
        self.network = network
        self.settings = settings
        self.share_per_epoch = settings.share_per_epoch(network.model, labelled_s)
        self._optimisation = settings.optimisation_of(network.model, labelled_s)
        if self._optimisation.spreads_memories:
            assert isinstance(network.head, Lstm)
            network.head.spread_memories()
        balanced = self._optimisation.balances_classes
        self._class_weights = class_weights.to(hardware.device()) if balanced else None

        self._head_rate = settings.learning_rate_of(self._optimisation)
        groups = [{"params": network.head.parameters(), "lr": self._head_rate}]
        if network.encoder:
            rate = settings.trunk_learning_rate
            groups.append({"params": network.encoder.parameters(), "lr": rate})
        # AdamW without decay is Adam.
        decay = self._optimisation.weight_decay
        self.optimiser = torch.optim.AdamW(groups, weight_decay=decay, fused=True)
        # Of the 16-bit formats, only float16 is too narrow for small gradients.
        narrow = network.encoder is not None and hardware.trunk_dtype() == torch.float16
        self.scaler = torch.amp.GradScaler(hardware.device().type, enabled=narrow)

    def step(self, inputs: Tensor, labels: Tensor, *, fraction_done: float) -> Tensor:
        """Learn from a batch. Its loss stays on the device, so that a GPU is never waited for."""
        if self._optimisation.cosine_decay:
            cosine = (1 + math.cos(math.pi * fraction_done)) / 2
            self.optimiser.param_groups[0]["lr"] = self._head_rate * cosine
        if self._optimisation.varies_pace:
            shown = longcontext.at_another_pace(labels.shape[1])
            if (labels[:, shown] != UNLABELLED).any():  # a faster pace can skip a lone label
                inputs, labels = inputs[:, shown], labels[:, shown]
        inputs, labels = (one.to(hardware.device(), non_blocking=True) for one in (inputs, labels))
        if self.network.encoder:
            inputs = augmented(
                inputs,
                probability=self.settings.augment_probability,
                rotation_degrees=self.settings.rotation_degrees,
            )
        logits = self.network(inputs)
        loss = functional.cross_entropy(
            logits.flatten(0, 2),
            labels.flatten().repeat(len(logits)),
            weight=self._class_weights,
            ignore_index=UNLABELLED,
        )
        self.optimiser.zero_grad()
        torch.autograd.backward(self.scaler.scale(loss))
        if norm := self._optimisation.largest_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), norm)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        return loss.detach()
