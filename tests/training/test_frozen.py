"""Training only the selector and the proposer, on a generator that stays as it is."""

import pytest
import torch

import varifocal
from varifocal.select.reading import pool
from varifocal.training.generation.frozen import FrozenStates
from varifocal.training.run import load_recipe


@pytest.fixture
def adapter(tiny_bart):
    return ["model.generator.kind=pretrained", f"model.generator.backbone={tiny_bart}"]


def test_a_new_proposer_learns_beside_an_unchanged_generator(workshop, adapter):
    workshop.train(*adapter, "output=first")
    heads = ["model.proposer=true", "exposure.hidden_answer=0.5", "training.head_learning_rate=0.01"]
    folder = workshop.train(*adapter, *heads, "init=first", "frozen=true", "training.max_steps=30")
    before, after = workshop.weights("first"), workshop.weights()
    changed = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"selector"}
    result = varifocal.ask("The fox and the bee met the hen in Rome.", k=1, model=folder, checks=False)
    assert result[0].answer.text == "Rome"


def test_each_text_is_encoded_once_and_as_without_a_memory(workshop, adapter, monkeypatch):
    kind, recipe = load_recipe(workshop.recipe, [*adapter, "frozen=true"])
    objective = kind(recipe)
    generator, examples = objective.generator, objective.prepare([0, 1, 0], seed=0).examples
    sources = [example.source for example in examples]
    expected = pool(generator.encode(sources), sources, [example.units for example in examples])

    encoded, encode = [], generator.encode
    monkeypatch.setattr(generator, "encode", lambda sources: encoded.extend(sources) or encode(sources))
    states = FrozenStates(generator, remember=True)
    for seed in (1, 2):
        pooled = states.pooled(objective.prepare([0, 1, 0], seed).examples)
        torch.testing.assert_close(pooled, expected, atol=0.05, rtol=0.01)
    assert len(encoded) == 2


@pytest.mark.parametrize("experts", [1, 3])
def test_init_gives_the_experts_that_both_models_have(workshop, experts):
    workshop.train("output=first")
    workshop.train("init=first", f"model.selector.experts={experts}", "training.learning_rate=1e-9", "seed=1")
    before, after = (workshop.weights(name)["selector.experts"] for name in ("first", "model"))
    assert len(after) == experts
    torch.testing.assert_close(after[:2], before[:experts], atol=1e-6, rtol=0)
