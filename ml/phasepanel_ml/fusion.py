"""Rewriting a ResNet so that a CPU makes one pass over memory for each convolution.

`torch.compile` does the same with the same oneDNN operators, but needs a C++ compiler and a
minute for every job.
"""

import operator
from typing import Any

import torch
from torch import Tensor, fx, nn


class _Convolution(nn.Module):
    """A convolution that lays out its weights once, and includes its residual sum and ReLU."""

    def __init__(self, convolution: nn.Conv2d, *, relu: bool) -> None:
        super().__init__()
        self._source = convolution
        self._then = "relu" if relu else "none"
        self._weight: Tensor | None = None

    def forward(self, maps: Tensor, residual: Tensor | None = None) -> Any:
        source, ops = self._source, torch.ops.mkldnn
        shape = (source.padding, source.stride, source.dilation, source.groups)
        if self._weight is None:  # the best layout depends on the input's size
            self._weight = ops._reorder_convolution_weight(source.weight, *shape, maps.shape)
        operands = (self._weight, source.bias, *shape)
        if residual is None:
            return ops._convolution_pointwise(maps, *operands, self._then, [], "")
        if residual.shape[2:] == (1, 1):  # torch 2.9 fails to fuse the sum for maps of one pixel
            total = ops._convolution_pointwise(maps, *operands, "none", [], "") + residual
            return total.relu_() if self._then == "relu" else total
        return ops._convolution_pointwise.binary(
            maps, residual, *operands, "add", 1.0, self._then, [], ""
        )


def fuse_convolutions(network: fx.GraphModule) -> None:
    graph = network.graph

    def is_a(node: fx.Node | None, kind: type[nn.Module]) -> bool:
        if node is None or node.op != "call_module":
            return False
        return type(network.get_submodule(str(node.target))) is kind

    def only_user(node: fx.Node) -> fx.Node | None:
        return next(iter(node.users)) if len(node.users) == 1 else None

    for node in [node for node in graph.nodes if is_a(node, nn.Identity)]:
        node.replace_all_uses_with(node.args[0])
        graph.erase_node(node)

    for node in [node for node in graph.nodes if is_a(node, nn.Conv2d)]:
        chain, inputs = [node], node.args
        if (add := only_user(node)) and add.target is operator.add and add.args[0] is node:
            chain, inputs = [node, add], (*inputs, add.args[1])
        if (relu := only_user(chain[-1])) and is_a(relu, nn.ReLU):
            chain.append(relu)
        source: Any = network.get_submodule(node.target)
        network.add_submodule(node.target, _Convolution(source, relu=chain[-1] is relu))
        with graph.inserting_after(chain[-1]):
            chain[-1].replace_all_uses_with(graph.call_module(node.target, inputs))
        for replaced in reversed(chain):
            graph.erase_node(replaced)
    network.recompile()
