"""The networks in which poolings are compared. They need PyTorch Geometric."""

from __future__ import annotations

from typing import Literal, cast

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from varifocal.errors import VarifocalError
from varifocal.graph.edge_pool import EdgePool, ScoreName
from varifocal.graph.rows import Graphs
from varifocal.settings import Section

try:
    from torch_geometric import nn as geometric
    from torch_geometric.utils import to_dense_adj, to_dense_batch
except ImportError:
    raise VarifocalError("graph networks need PyTorch Geometric: pip install 'varifocal[graph]'") from None


class NetworkSettings(Section):
    #: What gets a class: each graph, or each node.
    task: Literal["graphs", "nodes"] = "graphs"
    pooling: Literal["edge", "none", "diff", "topk", "sag"] = "edge"
    width: int = Field(64, ge=1)
    #: Poolings; there is one more block of convolutions than this.
    levels: int = Field(2, ge=1)
    #: GraphSAGE layers in each block.
    depth: int = Field(1, ge=1)
    dropout: float = Field(0.5, ge=0, lt=1)
    #: How a graph's nodes are combined for the classifier. Only a sum tells it the graph's size.
    #: The default is not written out, so a checkpoint whose recipe never named it keeps its signature.
    readout: Literal["mean", "sum"] = Field("mean", exclude_if=lambda name: name == "mean")
    edge_score: ScoreName = "softmax"
    edge_dropout: float = Field(0.2, ge=0, lt=1)
    #: The share of nodes that TopKPool and SAGPool keep, and of clusters from one DiffPool to the next.
    ratio: float = Field(0.5, gt=0, lt=1)
    #: Clusters after the first DiffPool.
    clusters: int = Field(20, ge=1)

    @model_validator(mode="after")
    def _can_unpool(self) -> NetworkSettings:
        if self.task == "nodes" and self.pooling not in ("edge", "none"):
            raise ValueError("node classification needs unpooling, so pooling must be 'edge' or 'none'")
        return self


#: Logits [graphs or nodes, classes], and the pooling's own losses.
Prediction = tuple[Tensor, dict[str, Tensor]]


def build_network(settings: NetworkSettings, inputs: int, classes: int) -> nn.Module:
    if settings.task == "nodes":
        return _NodeNetwork(settings, inputs, classes)
    return (_DenseNetwork if settings.pooling == "diff" else _SparseNetwork)(settings, inputs, classes)


class _Block(nn.Module):
    """GraphSAGE layers, on a list of edges or, if `dense`, on padded graphs and adjacency matrices."""

    def __init__(self, settings: NetworkSettings, inputs: int, dense: bool = False) -> None:
        super().__init__()
        kind, widths = (
            geometric.DenseSAGEConv if dense else geometric.SAGEConv,
            [settings.width] * settings.depth,
        )
        self.layers = nn.ModuleList(kind(width, settings.width) for width in [inputs, *widths[1:]])
        self.norms = nn.ModuleList(geometric.BatchNorm(width, allow_single_element=True) for width in widths)

    def forward(self, x: Tensor, links: Tensor, real: Tensor | None = None) -> Tensor:
        for layer, norm in zip(self.layers, self.norms, strict=True):
            x = layer(x, links)
            # Padding must not enter the batch's statistics.
            x = (norm(x) if real is None else torch.zeros_like(x).index_put((real,), norm(x[real]))).relu()
        return x


def _blocks(settings: NetworkSettings, inputs: int, dense: bool = False) -> nn.ModuleList:
    later = (_Block(settings, settings.width, dense) for _ in range(settings.levels))
    return nn.ModuleList([_Block(settings, inputs), *later])


def _head(settings: NetworkSettings, inputs: int, classes: int) -> nn.Module:
    width = settings.width
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(settings.dropout), nn.Linear(width, classes)
    )


def _pools(settings: NetworkSettings) -> nn.ModuleList:
    def pool() -> nn.Module:
        if settings.pooling == "edge":
            return EdgePool(settings.width, settings.edge_score, settings.edge_dropout)
        if settings.pooling == "topk":
            return geometric.TopKPooling(settings.width, settings.ratio)
        return geometric.SAGPooling(settings.width, settings.ratio, GNN=geometric.GCNConv)

    return nn.ModuleList(pool() for _ in range(settings.levels) if settings.pooling != "none")


class _SparseNetwork(nn.Module):
    """Blocks with a pooling between each two. Every block's readout goes to the classifier."""

    def __init__(self, settings: NetworkSettings, inputs: int, classes: int) -> None:
        super().__init__()
        self.blocks, self.pools = _blocks(settings, inputs), _pools(settings)
        self._readout = geometric.global_add_pool if settings.readout == "sum" else geometric.global_mean_pool
        self.head = _head(settings, len(self.blocks) * settings.width, classes)

    def forward(self, graphs: Graphs) -> Prediction:
        x, edges, batch, readouts = graphs.x, graphs.edge_index, graphs.batch, []
        for level, block in enumerate(self.blocks):
            x = block(x, edges)
            readouts.append(self._readout(x, batch, graphs.count))
            if level >= len(self.pools):
                continue
            if isinstance(pool := self.pools[level], EdgePool):
                x, edges, batch, _ = pool(x, edges, batch)
            else:
                x, edges, _, batch, _, _ = pool(x, edges, batch=batch)
        return self.head(torch.cat(readouts, dim=1)), {}


class _DenseNetwork(nn.Module):
    """The same with DiffPool, whose soft clusters make every later graph dense."""

    def __init__(self, settings: NetworkSettings, inputs: int, classes: int) -> None:
        super().__init__()
        self.blocks, self.assigners = _blocks(settings, inputs, True), _blocks(settings, inputs, True)[:-1]
        counts = (
            max(1, round(settings.clusters * settings.ratio**level)) for level in range(settings.levels)
        )
        self._sums = settings.readout == "sum"
        self.clusters = nn.ModuleList(nn.Linear(settings.width, count) for count in counts)
        self.head = _head(settings, len(self.blocks) * settings.width, classes)

    def forward(self, graphs: Graphs) -> Prediction:
        x, links, batch = graphs.x, graphs.edge_index, graphs.batch
        states, real = to_dense_batch(self.blocks[0](x, links), batch, batch_size=graphs.count)
        opinions, _ = to_dense_batch(self.assigners[0](x, links), batch, batch_size=graphs.count)
        links = to_dense_adj(links, batch, batch_size=graphs.count)  # [graphs, nodes, nodes]
        readouts, losses = [self._readout(states, real)], x.new_zeros(2)
        for level, clusters in enumerate(self.clusters, 1):
            x, links, *own = geometric.dense_diff_pool(states, links, clusters(opinions), real)
            losses, real = losses + torch.stack(own), real.new_ones(x.shape[:2])
            states = self.blocks[level](x, links, real)
            readouts.append(self._readout(states, real))
            if level < len(self.clusters):
                opinions = self.assigners[level](x, links, real)
        return self.head(torch.cat(readouts, dim=1)), {"link": losses[0], "entropy": losses[1]}

    def _readout(self, states: Tensor, real: Tensor) -> Tensor:
        return states.sum(dim=1) / (1 if self._sums else real.sum(dim=1, keepdim=True))


class _NodeNetwork(nn.Module):
    """A U: down through the poolings, then up through their unpoolings, each joined by its own level's states."""

    def __init__(self, settings: NetworkSettings, inputs: int, classes: int) -> None:
        super().__init__()
        self.down, self.pools, self._dropout = _blocks(settings, inputs), _pools(settings), settings.dropout
        self.up = nn.ModuleList(_Block(settings, 2 * settings.width) for _ in range(settings.levels))
        self.head = _head(settings, settings.width, classes)

    def forward(self, graphs: Graphs) -> Prediction:
        def dropped(x: Tensor) -> Tensor:
            return functional.dropout(x, self._dropout, self.training)

        x, edges, batch, skips = graphs.x, graphs.edge_index, graphs.batch, []
        for level, block in enumerate(self.down[:-1]):
            x = skipped = block(dropped(x), edges)
            undo = None
            if self.pools:
                x, edges, batch, undo = self.pools[level](x, edges, batch)
            skips.append((skipped, undo))
        x = self.down[-1](dropped(x), edges)
        for level in reversed(range(len(self.up))):
            skipped, undo = skips[level]
            if undo:
                x, edges, batch = cast(EdgePool, self.pools[level]).unpool(x, undo)
            x = self.up[level](dropped(torch.cat([x, skipped], dim=1)), edges)
        return self.head(x), {}
