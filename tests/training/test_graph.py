import random

import pytest
import torch

from varifocal.errors import VarifocalError
from varifocal.graph.classifier import GraphClassifier
from varifocal.graph.networks import NetworkSettings

RECIPE = """
objective = "graph"
output = "model"
data = {train = "rows.jsonl", valid_rows = 8}
model = {width = 16, dropout = 0.0, clusters = 4}
training = {epochs = 12, batch_size = 16, learning_rate = 0.02, validate_every = 1000, device = "cpu"}
"""


def chains(count, seed):
    """Both classes have the same nodes, so only the edges tell them apart."""
    chance = random.Random(seed)
    for number in range(count):
        half, label = chance.randint(3, 6), ["striped", "halved"][number % 2]
        colours = [0, 1] * half if label == "striped" else [0] * half + [1] * half
        yield {
            "edges": [[node, node + 1] for node in range(2 * half - 1)],
            "node_labels": colours,
            "label": label,
        }


@pytest.fixture
def graphs(workshop):
    workshop.recipe.write_text(RECIPE)
    workshop.write(chains(56, 0))
    return workshop


@pytest.mark.parametrize("pooling", ["edge", "none", "diff", "topk", "sag"])
def test_each_pooling_learns_from_the_edges(graphs, pooling):
    model, unseen = GraphClassifier.load(graphs.train(f"model.pooling={pooling}")), list(chains(20, 1))
    assert model.predict(unseen) == [row["label"] for row in unseen]
    assert (
        len(model.predict([{"edges": [], "node_labels": [0]}, {"edges": [[0, 1]], "node_labels": [0, 9, 1]}]))
        == 2
    )


def test_nodes_are_classified_through_unpooling(graphs):
    """Only every other node shows its class, so the rest must learn it from their neighbours."""
    labels = [node // 30 for node in range(60)]
    edges = [[node, node + step] for node in range(60) for step in (1, 2) if node % 30 + step < 30]
    marks = [1 + label if node % 2 else 0 for node, label in enumerate(labels)]
    row = {"edges": edges, "node_labels": marks, "labels": labels}
    graphs.write([row | {"train": list(range(0, 60, 3)), "val": list(range(1, 60, 3))}])
    model = GraphClassifier.load(graphs.train("model.task=nodes", "training.epochs=40"))
    assert model.predict([row]) == labels


def test_the_edge_scores_are_trained(graphs):
    graphs.train("training.max_steps=1", "output=early")
    graphs.train("training.max_steps=5")
    name = "pools.0.lin.weight"
    assert not torch.allclose(graphs.weights("early")[name], graphs.weights()[name], atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edges": [[0, 99]]}, "line 3: there is no node 99"),
        ({"label": None}, "line 3: the graph has no 'label'"),
        ({"node_labels": []}, "line 3: the graph has no nodes"),
        ({"node_attributes": [[1.0]]}, "line 3: 'node_attributes' has 1 entries"),
    ],
)
def test_a_bad_row_is_named(graphs, change, message):
    rows = list(chains(20, 0))
    rows[2] |= change
    graphs.write(rows)
    with pytest.raises(VarifocalError, match=message):
        graphs.train()


def test_nodes_cannot_be_classified_without_unpooling(graphs):
    with pytest.raises(VarifocalError, match="needs unpooling"):
        graphs.train("model.task=nodes", "model.pooling=topk")


@pytest.mark.parametrize("pooling", ["edge", "diff"])
def test_a_summed_readout_learns_the_size_of_a_graph(graphs, pooling):
    rows = [{"edges": [], "node_labels": [0, 1] * size, "label": int(size > 5)} for size in range(1, 11)]
    graphs.write(rows * 6)
    model = GraphClassifier.load(graphs.train(f"model.pooling={pooling}", "model.readout=sum"))
    assert model.predict([{"edges": [], "node_labels": [0, 1] * size} for size in (2, 10)]) == [0, 1]


def test_the_default_readout_stays_out_of_a_checkpoints_signature():
    assert "readout" not in NetworkSettings().model_dump_json()
    assert "readout" in NetworkSettings(readout="sum").model_dump_json()
