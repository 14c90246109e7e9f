import runpy
from functools import partial

import pytest
import torch
from helpers import ROOT
from plotreel.services.plotgen.bags import bags_for, built_in, step_size, wanted_tokens
from plotreel.services.plotgen.pplm import Pplm, Strength, TokenBag
from plotreel.services.plotgen.prose import load
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

from plotreel import PlotreelError
from plotreel.models.hub import fetch
from plotreel.text.corpus import GENRES
from plotreel.v1.plotgen_pb2 import Brief, Steering, WritePlotsRequest

GPT2 = "openai-community/gpt2"
PublishedPplm = runpy.run_path(ROOT / "benchmarks/baselines/published_pplm.py")["PublishedPplm"]


@pytest.fixture(scope="module", params=["gpt2", "llama"])
def models(request, tmp_path_factory):
    """One model twice: as it comes, and as plotreel loads it. The Llama shares key heads and has rotary positions."""
    folder = fetch(GPT2)
    if request.param == "llama":
        torch.manual_seed(0)
        sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 3, "initializer_range": 0.2}
        config = LlamaConfig(vocab_size=50257, num_attention_heads=8, num_key_value_heads=2, **sizes)
        AutoModelForCausalLM.from_config(config).save_pretrained(folder := tmp_path_factory.mktemp("llama"))
        AutoTokenizer.from_pretrained(fetch(GPT2)).save_pretrained(folder)
    return AutoModelForCausalLM.from_pretrained(folder), load(str(folder))[0]


@pytest.mark.parametrize(
    "texts", [[" opens in deep space"], [" opens in deep space", " is about a black", " tells of two sisters"]]
)
def test_distributions_match_the_plain_reference(models, texts):
    tokenizer = AutoTokenizer.from_pretrained(fetch(GPT2))
    prompt, rows = tokenizer.encode("Plot. The film"), tokenizer(texts).input_ids
    bags = [
        TokenBag(tokenizer([f" {entry}" for entry in bag.entries]).input_ids, bag.weight)
        for bag in bags_for("sci-fi:3,crime", [])
    ]
    references = [
        PublishedPplm(models[0], prompt, [(partial(wanted_tokens, b.entries), b.weight) for b in bags]) for _ in rows
    ]
    ours, plain = (Pplm(models[1], prompt, len(rows), 5, bags, Strength(iterations=n)) for n in (3, 0))
    moved = 0
    for tokens in zip(*rows, strict=True):
        expected = torch.stack([reference.distribution() for reference in references])
        assert (ours.distribution().exp() - expected).abs().sum(1).max() < 2e-3
        moved = max(moved, (plain.distribution().exp() - expected).abs().sum(1).min())
        ours.append(tokens), plain.append(tokens)
        for reference, token in zip(references, tokens, strict=True):
            reference.text.append(token)
    assert moved > 0.02


def test_a_phrase_is_wanted_a_token_at_a_time():
    entries = [[1], [2, 3, 4]]
    assert [wanted_tokens(entries, text) for text in ([9], [9, 2], [2, 3], [3])] == [
        [1, 2],
        [1, 2, 3],
        [1, 2, 4],
        [1, 2],
    ]


def test_bags_and_mixes():
    assert set(built_in()) == set(GENRES)
    assert [step_size(bags_for(genre, [])) for genre in ("Science Fiction", "romance")] == [0.04, 0.035]
    assert [(bag.entries[0], bag.weight) for bag in bags_for("crime:3, pirates", ["ship"])] == [
        ("crime", 0.75),
        ("ship", 0.25),
    ]
    for genres in ("pirates", "crime:0", "crime:much"):
        with pytest.raises(PlotreelError):
            bags_for(genres, [])


def test_steering_with_ones_own_bag_streams_and_shows(client):
    def written(iterations):
        steering = Steering(bag=["ship", "pirate", "sea", "treasure island"], iterations=iterations, step_size=0.1)
        brief = Brief(genre="pirates", writer=GPT2, start="The film", tokens=40, seed=1, steering=steering)
        *updates, final = client.stubs.plotgen.WritePlots(WritePlotsRequest(brief=brief, count=3))
        assert len({update.progress.drafts[0] for update in updates if update.progress.drafts}) > 20
        assert len(final.plots) == 3
        return sum(" ".join(updates[-1].progress.drafts).count(word) for word in ("ship", "pirate", "sea", "treasure"))

    assert written(3) > written(0) + 2
