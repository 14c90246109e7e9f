"""The thesis's merge (2.1.3, step 5): the subtitle is appended to the sentence, and BART summarizes both."""

from typing import Any

import ctranslate2
from tokenizers import Tokenizer

from plotreel.models.device import ctranslate2_options
from plotreel.models.hub import converted
from plotreel.runtime.batching import Batcher, Row
from plotreel.runtime.loading import load_once
from plotreel.runtime.settings import settings

BEAMS = 4
MIN_TOKENS, MAX_TOKENS = 5, 40
MAX_INPUT_TOKENS = 512
BATCH = 16


ctranslate2.set_log_level(40)


@load_once
def load(precision: str) -> tuple[Any, Tokenizer]:
    folder = converted(settings().summarizer, precision)
    model = ctranslate2.Translator(str(folder), intra_threads=settings().threads, **ctranslate2_options(precision))
    return model, Tokenizer.from_file(str(folder / "tokenizer.json"))


def _summarize(precision: str, rows: list[Row[str, str, str]]) -> list[str]:
    bart, tokenizer = load(precision)
    sources = [tokenizer.encode(row.item).tokens for row in rows]
    results = bart.translate_batch(
        sources,
        max_input_length=MAX_INPUT_TOKENS,
        target_prefix=[source[:1] for source in sources],
        beam_size=BEAMS,
        # transformers counts the decoder's start token and the end token among the thesis's 5 to 40.
        min_decoding_length=MIN_TOKENS - 1,
        max_decoding_length=MAX_TOKENS - 2,
        # From bart-large-cnn's own generation settings.
        length_penalty=2.0,
        no_repeat_ngram_size=3,
    )
    ids = ([tokenizer.token_to_id(token) or 0 for token in result.hypotheses[0]] for result in results)
    return [tokenizer.decode(row).strip() for row in ids]


_batches = Batcher("summarizer", _summarize, BATCH)


def merge(pairs: list[tuple[str, str]], precision: str) -> list[str]:
    if pairs:
        # Here, where a download can be cancelled.
        load(precision)
    return _batches.map(precision, [" ".join(pair) for pair in pairs])
