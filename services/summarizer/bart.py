"""The thesis's merge (2.1.3, step 5): the subtitle is appended to the sentence, and BART summarizes both."""

import ctranslate2

from plotreel.batching import Batcher, Row
from plotreel.models.generative import Generative, generative
from plotreel.settings import settings

BEAMS = 4
MIN_TOKENS, MAX_TOKENS = 5, 40
MAX_INPUT_TOKENS = 512
BATCH = 16


def load(precision: str) -> Generative:
    return generative(ctranslate2.Translator, settings().summarizer, precision)


def _summarize(precision: str, rows: list[Row[str, str, str]]) -> list[str]:
    bart = load(precision)
    sources = [bart.tokenizer.encode(row.item).tokens for row in rows]
    results = bart.model.translate_batch(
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
    ids = ([bart.tokenizer.token_to_id(token) or 0 for token in result.hypotheses[0]] for result in results)
    return [bart.tokenizer.decode(row).strip() for row in ids]


_batches = Batcher("summarizer", _summarize, BATCH)


def merge(pairs: list[tuple[str, str]], precision: str) -> list[str]:
    if pairs:
        # Here, where a download can be cancelled.
        load(precision)
    return _batches.map(precision, [" ".join(pair) for pair in pairs])
