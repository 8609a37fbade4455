"""The engines that varifocal is timed against, each writing five beams of a set length."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

#: Takes texts, and the number of tokens to write for each.
Peer = Callable[[Sequence[str], int], object]
BEAMS = 5
CONVERTED = Path("build/ctranslate2")


def convert(backbone: str) -> Path:
    folder = CONVERTED / backbone.replace("/", "--")
    if not folder.exists():
        from ctranslate2.converters import TransformersConverter

        TransformersConverter(backbone).convert(str(folder), quantization="int8")
    return folder


def ctranslate2_peer(backbone: str, threads: int) -> Peer:
    from ctranslate2 import Translator
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(backbone, "tokenizer.json"))
    translator = Translator(str(convert(backbone)), compute_type="int8", intra_threads=threads)

    def write(texts: Sequence[str], length: int) -> object:
        results = translator.translate_batch(
            [encoding.tokens for encoding in tokenizer.encode_batch(texts)],
            beam_size=BEAMS,
            num_hypotheses=BEAMS,
            min_decoding_length=length,
            max_decoding_length=length,
        )
        beams = [tokens for result in results for tokens in result.hypotheses]
        return tokenizer.decode_batch([list(map(tokenizer.token_to_id, tokens)) for tokens in beams])

    return write


def transformers_peer(backbone: str, threads: int) -> Peer:
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    torch.set_num_threads(threads)
    tokenizer = AutoTokenizer.from_pretrained(backbone)
    model = AutoModelForSeq2SeqLM.from_pretrained(backbone, dtype=torch.float32).eval()

    def write(texts: Sequence[str], length: int) -> object:
        with torch.inference_mode():
            ids = model.generate(
                **tokenizer(list(texts), return_tensors="pt", padding=True),
                num_beams=BEAMS,
                num_return_sequences=BEAMS,
                min_length=0,
                min_new_tokens=length,
                max_new_tokens=length,
                no_repeat_ngram_size=0,  # slow here, and CTranslate2 is not asked for it either
            )
        return tokenizer.batch_decode(ids, skip_special_tokens=True)

    return write


PEERS = {
    "CTranslate2 int8": ctranslate2_peer,
    # On some processors its small products are quicker without threads.
    "CTranslate2 int8, one thread": lambda backbone, _: ctranslate2_peer(backbone, 1),
    "transformers fp32": transformers_peer,
}
