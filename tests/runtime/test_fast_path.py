"""`FastGenerator` against transformers' own forward pass and beam search."""

from functools import partial

import pytest
import torch
from transformers import GenerationConfig

from varifocal.decoding.loop import decode
from varifocal.decoding.rules import Rules
from varifocal.decoding.searches import Beam
from varifocal.generate.base import make_marks
from varifocal.generate.fast import FastGenerator
from varifocal.generate.pretrained import PretrainedGenerator
from varifocal.runtime.linear import Precision
from varifocal.settings import GeneratorSettings

CPU = torch.device("cpu")
FP32, INT8 = Precision(CPU), Precision(CPU, int8=True)
TEXTS = [
    ("The Kariba dam was finished in 1959, and the lake behind it took five years to fill.", (31, 35)),
    ("Rain fell.", None),
    ("Engineers built the wall of concrete.", (0, 9)),
]
ROWS = [  # source, answer, focus, expert
    (0, (31, 35), [(4, 14)], -1),
    (2, None, [], 0),
    (0, None, [(45, 49), (65, 75)], 1),
    (1, (0, 4), [(5, 9)], -1),
    (0, (0, 3), [], 0),
    (2, (28, 36), [(10, 15)], 1),
]
#: After each step, the rows to go on with: they end early, branch and trade places, and sources run out.
SELECTIONS = {
    1: [0, 1, 2, 3, 5],
    2: [4, 0, 0, 3, 1, 0],
    3: [5, 4, 3, 2, 1, 0],
    5: [1, 5, 0, 1],
    7: [3, 1, 1],
    9: [2],
    18: [0, 0, 0],
}
STEPS = 24  # beyond the tiny T5's farthest distance bucket

needs_int8 = pytest.mark.skipif(not Precision.best("cpu").int8, reason="needs oneDNN on x86")


@pytest.fixture(params=["tiny_bart", "tiny_t5", "tiny_gated_t5"])
def backbone(request):
    return str(request.getfixturevalue(request.param))


def as_if_trained(backbone, rank):
    """A generator in which everything that training changes has changed."""
    torch.manual_seed(0)
    settings = GeneratorSettings(
        backbone=backbone, rank=rank, mixture_experts=2, focus_bias=0.7, max_target_tokens=STEPS
    )
    plain = PretrainedGenerator(settings).eval()
    with torch.no_grad():
        for name, parameter in plain.named_parameters():
            if parameter.requires_grad:
                parameter += torch.randn_like(parameter) * (0.5 if name.startswith("conditioning") else 0.04)
    return settings, plain


def inputs(generator):
    sources = [generator.vocabulary.source(*text) for text in TEXTS]
    owners, answers, foci, experts = zip(*ROWS, strict=True)
    marks = make_marks(list(zip([sources[owner] for owner in owners], answers, foci, strict=True)), CPU)
    return sources, owners, marks, torch.tensor(experts)


def plain_log_probs(plain, row, written):
    """The next token's distribution for one row on its own, without padding or a cache."""
    sources, owners, marks, experts = inputs(plain)
    source = sources[owners[row]]
    own_marks = marks[row : row + 1, :, : len(source.ids)]
    logits = plain.logits(
        [source], plain.encode([source]), own_marks, [[*written, 0]], experts[row : row + 1]
    )
    return logits[0, -1].log_softmax(dim=0)


@torch.no_grad()
def walk(plain, fast):
    """Both paths' log-probabilities along random outputs and `SELECTIONS`: 2 x [steps, vocabulary]"""
    sources, owners, marks, experts = inputs(fast)
    stepper = fast.start(sources, fast.encode(sources), owners, marks, experts)
    live, tokens, found, expected = [(row, []) for row in range(len(ROWS))], None, [], []
    randomness = torch.Generator().manual_seed(0)
    for step in range(STEPS):
        log_probs, ids = stepper.step(tokens, 10_000)
        found += torch.empty_like(log_probs).scatter(1, ids, log_probs)
        expected += [plain_log_probs(plain, *path) for path in live]
        if step in SELECTIONS:
            stepper.select(SELECTIONS[step])
            live = [live[place] for place in SELECTIONS[step]]
        tokens = torch.randint(4, ids.shape[1], (len(live),), generator=randomness).tolist()
        live = [(row, [*written, token]) for (row, written), token in zip(live, tokens, strict=True)]
    return torch.stack(found), torch.stack(expected)


@pytest.mark.parametrize("rank", [4, 0], ids=["adapters", "full"])
def test_fp32_equals_the_plain_path(backbone, rank):
    settings, plain = as_if_trained(backbone, rank)
    found, expected = walk(plain, FastGenerator(settings, plain.export(), FP32))
    torch.testing.assert_close(found, expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize(
    "precision", [pytest.param(INT8, marks=needs_int8), Precision(CPU, torch.bfloat16)], ids=["int8", "bf16"]
)
def test_low_precision_stays_near_the_plain_path(backbone, precision):
    settings, plain = as_if_trained(backbone, rank=4)
    found, expected = walk(plain, FastGenerator(settings, plain.export(), precision))
    untrained, _ = walk(plain, FastGenerator(settings, {}, precision))
    error, effect_of_training = (found - expected).abs().mean(), (untrained - expected).abs().mean()
    assert 0 < error < min(0.06, effect_of_training / 5)


@needs_int8
@torch.no_grad()
def test_int8_attends_where_fp32_does(backbone):
    settings, plain = as_if_trained(backbone, rank=4)
    weights = []
    for precision in (FP32, INT8):
        fast = FastGenerator(settings, plain.export(), precision)
        sources, owners, marks, experts = inputs(fast)
        stepper = fast.start(sources, fast.encode(sources), owners, marks, experts)
        stepper.step(None, 1)
        stepper.select([5, 0, 0, 2])
        stepper.step([7, 8, 9, 10], 1)
        weights.append(stepper.attention())
    torch.testing.assert_close(weights[1], weights[0], atol=0.01, rtol=0)


def test_a_padded_batch_equals_its_rows_on_the_plain_path(backbone):
    _, plain = as_if_trained(backbone, rank=4)
    sources, owners, marks, experts = inputs(plain)
    sources = [sources[owner] for owner in owners]
    targets = [list(range(20, 21 + row)) for row in range(len(ROWS))]
    with torch.no_grad():
        losses = plain.loss(sources, plain.encode(sources), marks, targets, experts)
        for row, target in enumerate(targets):
            alone = [plain_log_probs(plain, row, target[:time])[token] for time, token in enumerate(target)]
            assert losses[row].item() == pytest.approx(-sum(alone).item() / len(target), abs=1e-4)


@pytest.mark.parametrize("width", [1, 3, 6])
@torch.no_grad()
def test_beam_agrees_with_transformers(backbone, width):
    limit = 8
    settings = GeneratorSettings(backbone=backbone, rank=0, max_target_tokens=limit)
    reference, fast = PretrainedGenerator(settings).eval().backbone, FastGenerator(settings, {}, FP32)
    words = fast.vocabulary
    sources = [words.source(text) for text, _ in TEXTS]
    owners = [owner for owner in range(len(sources)) for _ in range(width)]
    marks = make_marks([(sources[owner], None, []) for owner in owners], CPU)
    start = partial(fast.start, sources, fast.encode(sources), owners, marks)
    # A random model seldom ends, so a token that it favours stands in for the end.
    end = start().step(None, 2)[1][0, 1].item()
    beams = [Beam(width, Rules(end, str, max_tokens=limit)) for _ in sources]
    decode(start(), beams)

    reference.generation_config = GenerationConfig(
        eos_token_id=end, pad_token_id=end, decoder_start_token_id=words.opening[0]
    )
    search = {"num_beams": width, "num_return_sequences": width, "length_penalty": 0.0} if width > 1 else {}
    for source, beam in zip(sources, beams, strict=True):
        result = reference.generate(
            torch.tensor([source.ids]),
            decoder_input_ids=torch.tensor([words.opening]),
            max_new_tokens=limit,
            return_dict_in_generate=True,
            output_scores=True,
            use_cache=False,  # its cache fails on a T5 whose decoder is deeper than its encoder
            **search,
        )
        rows = [[*row, end] for row in result.sequences[:, len(words.opening) :].tolist()]
        assert [list(hypothesis.tokens) for hypothesis in beam.finished] == [
            row[: row.index(end)] for row in rows
        ]
        if search:
            scores = [hypothesis.log_prob for hypothesis in beam.finished]
            assert scores == pytest.approx(result.sequences_scores.tolist(), abs=1e-3)
    endings = {hypothesis.ended for beam in beams for hypothesis in beam.finished}
    assert width == 1 or endings == {True, False}
