"""Tiny random backbones, built on the spot. Imports wait for first use, so that other tests need no torch."""

import json
import string

import pytest

TOKENIZER_TEXT = """
The Kariba dam was finished in 1959, and the lake behind it took five years to fill.
Engineers built the wall of concrete. The river floods in March, when the rains end in the north.
What was built on the river? When was the dam finished? Who built the wall? Where is the lake?
How many years did it take? Why does the river flood? Which country has the most water?
The report says that the town grew quickly, and that its people work in farming and fishing.
"""


def train_tokenizer(folder, splitter, decoder, specials, alphabet, unknown=None):
    """Returns the vocabulary's size."""
    from tokenizers import Tokenizer, models, trainers

    tokenizer = Tokenizer(models.BPE(unk_token=unknown))
    tokenizer.pre_tokenizer, tokenizer.decoder = splitter, decoder
    trainer = trainers.BpeTrainer(
        vocab_size=len(alphabet) + 160,
        special_tokens=specials,
        initial_alphabet=alphabet,
        show_progress=False,
    )
    tokenizer.train_from_iterator([" " + line for line in TOKENIZER_TEXT.splitlines()], trainer)
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer.get_vocab_size()


def save_random_model(model_class, config, folder):
    import torch

    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        model = model_class(config)
        # Biases and norms start out equal everywhere, which would hide one that is read wrongly.
        for name, tensor in model.state_dict().items():
            if tensor.ndim == 1 or name == "final_logits_bias":
                tensor += 0.1 * torch.randn_like(tensor)
    model.save_pretrained(folder)


def build_t5(folder, feed_forward, head_size):
    from tokenizers import decoders, pre_tokenizers
    from transformers import T5Config, T5ForConditionalGeneration

    alphabet = list(string.ascii_letters + string.digits + string.punctuation)
    specials = ["<pad>", "</s>", "<unk>"]
    size = train_tokenizer(
        folder, pre_tokenizers.Metaspace(), decoders.Metaspace(), specials, alphabet, "<unk>"
    )
    config = T5Config(
        vocab_size=size,
        d_model=32,
        d_kv=head_size,  # the heads together are wider than the model, as in some real checkpoints
        num_heads=4,
        d_ff=64,
        num_layers=2,
        num_decoder_layers=3,
        relative_attention_num_buckets=8,
        relative_attention_max_distance=20,
        feed_forward_proj=feed_forward,
        decoder_start_token_id=0,
    )
    save_random_model(T5ForConditionalGeneration, config, folder)
    return folder


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    """The folder of a BART with 512 positions and a byte-level tokenizer, which reads any text."""
    from tokenizers import decoders, pre_tokenizers
    from transformers import BartConfig, BartForConditionalGeneration

    folder = tmp_path_factory.mktemp("tiny-bart")
    splitter = pre_tokenizers.ByteLevel(add_prefix_space=False)
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    config = BartConfig(
        vocab_size=train_tokenizer(folder, splitter, decoders.ByteLevel(), specials, splitter.alphabet()),
        d_model=32,
        encoder_layers=2,
        decoder_layers=2,
        encoder_attention_heads=4,
        decoder_attention_heads=4,
        encoder_ffn_dim=64,
        decoder_ffn_dim=64,
        max_position_embeddings=512,
        init_std=0.15,  # at the usual 0.02, so small a model ignores its input
    )
    save_random_model(BartForConditionalGeneration, config, folder)
    return folder


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    """The folder of an original T5: ReLU, and an output layer tied to the embeddings. It reads ASCII."""
    return build_t5(tmp_path_factory.mktemp("tiny-t5"), "relu", 12)


@pytest.fixture(scope="session")
def tiny_gated_t5(tmp_path_factory):
    """The folder of a T5 1.1, with files as Flan-T5 has them: gated GELU, and an output layer of its own."""
    import torch
    from safetensors.torch import load_file, save_file

    folder = build_t5(tmp_path_factory.mktemp("tiny-gated-t5"), "gated-gelu", 16)
    weights = load_file(folder / "model.safetensors")
    head = 0.2 * torch.randn(weights["shared.weight"].shape, generator=torch.Generator().manual_seed(0))
    weights = {name: weight.clone() for name, weight in weights.items()} | {"lm_head.weight": head}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    config = json.loads((folder / "config.json").read_text()) | {"tie_word_embeddings": False}
    config.pop("scale_decoder_outputs", None)
    (folder / "config.json").write_text(json.dumps(config))
    return folder
