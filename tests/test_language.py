"""The step graph and its memory, against transformers reading each text whole."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from helpers import eventually
from plotreel.models.language import Memory, Text, language_model
from plotreel.services.plotgen.perplexity import perplexity
from transformers import AutoModelForCausalLM

from plotreel import PlotreelError
from plotreel.models.hub import fetch
from plotreel.rpc.stubs import last
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.v1.plotgen_pb2 import Brief, WritePlotsRequest

STORY = (
    "The old mine had been shut for years, but one night a light was seen in it, and the sheriff rode out to look. "
    "He left his horse by the creek and climbed the last mile on foot. At the mouth of the shaft he found a lantern, "
    "a loaf of bread and a child's coat. Nobody answered when he called. He waited until dawn, and then a thin girl "
    "came out of the dark with a map in her hand. She said that her father had drawn it before he died, and that she "
    "would not go home until she had found what he had hidden. The sheriff sighed, took up the lantern and followed her."
)


@pytest.fixture(scope="module")
def plain():
    model = AutoModelForCausalLM.from_pretrained(fetch(settings().writer), dtype=torch.float32).requires_grad_(False)
    return lambda tokens: model(torch.tensor([tokens])).logits[0]


def test_texts_that_share_a_memory_read_as_they_would_alone(plain):
    memory = Memory(model := language_model(settings().writer, "float32"))
    memory.read([opening := Text(model.encode("Once upon a time"))], 100)
    cat, dog = (Text([*opening.tokens, *model.encode(text)], [*opening.places]) for text in (" a cat sat", STORY[:300]))
    memory.read([cat, dog], 3)
    # The cat's second thoughts free places that the dog then takes.
    cat.become([*cat.tokens[:5], *model.encode(" king ruled")])
    for text, logits in zip((dog, cat), memory.read([dog, cat], 100), strict=True):
        assert np.allclose(logits, plain(text.tokens)[-1], atol=2e-3)


def test_int8_is_about_as_fluent_as_float32(plain):
    exact, quick = (language_model(settings().writer, precision) for precision in ("float32", "int8"))
    tokens = exact.encode(f"\n{STORY}")
    expected = float(torch.nn.functional.cross_entropy(plain(tokens)[:-1], torch.tensor(tokens[1:])).exp())
    assert perplexity(STORY, exact) == pytest.approx(expected, rel=1e-3)
    assert perplexity(STORY, quick) == pytest.approx(expected, rel=0.15)


def test_callers_share_the_desk_and_keep_their_own_plots_and_errors(client):
    def write(start):
        characters = ["a very long name " * 29] * 100 * (start == "Too long")
        try:
            return client.plot(Brief(genre="crime", start=start, sentences=2, characters=characters), 3)
        except PlotreelError as error:
            return error.reason

    *written, refused = tasks.parallel(write, starts := ["The banker", "Two sisters", "A pilot", "Too long"], 4)
    assert refused == "LIMIT"
    for start, plots in zip(starts, written, strict=False):
        assert [(len(plot.sentences), plot.sentences[0].startswith(start)) for plot in plots] == [(2, True)] * 3


def test_a_small_request_does_not_wait_for_a_large_one(client):
    large, heard = tasks.Task(lambda progress: heard.append(progress)), []
    request = WritePlotsRequest(brief=Brief(genre="crime", sentences=40), count=16)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(large.run, lambda: last(client.stubs.plotgen.WritePlots(request)))
        eventually(lambda: any(progress.total for progress in heard))
        try:
            assert len(client.plot("crime", sentences=1)[0].sentences) == 1
            assert not writing.done() and heard[-1].done < heard[-1].total / 4
        finally:
            large.cancel()


def test_the_longest_plot_is_finished_without_repeats(client):
    [plot] = client.plot("thriller", sentences=40, seed=400)
    assert len(set(plot.sentences)) == 40 and plot.sentences[-1].startswith("In the end")
