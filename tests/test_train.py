import csv
import json

import pytest
import torch
from helpers import cli
from plotreel.services.evaluate.datasets import corpus_table
from plotreel.services.evaluate.measures import distinct
from plotreel.services.plotgen.train import Training, split, train
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config

from plotreel.errors import Cancelled
from plotreel.models import trained
from plotreel.models.hub import fetch
from plotreel.runtime.tasks import Task
from plotreel.text.corpus import read_corpus


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    with (path := tmp_path_factory.mktemp("corpus") / "plots.csv").open("w", newline="") as file:
        rows = [
            [1980 + n, "Science Fiction, comedy", f"A robot finds {n} keys.[1]\r\nIt opens the door."]
            for n in range(20)
        ]
        csv.writer(file).writerows([["Release Year", "Genre", "Plot"], [2001, "unknown", "Dropped."], *rows])
    return path


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(GPT2Config(n_embd=32, n_layer=2, n_head=2)).save_pretrained(
        folder := tmp_path_factory.mktemp("tiny")
    )
    AutoTokenizer.from_pretrained(fetch("openai-community/gpt2")).save_pretrained(folder)
    return str(folder)


def test_the_corpus_and_its_table(corpus):
    films = read_corpus(corpus)
    assert films[0] == (1980, ("comedy", "sci-fi"), "A robot finds 0 keys. It opens the door.")
    assert [film.year for film in split(films, 0)[1]] == [1998, 1999]
    rows = {row["genre"]: (row["plots"], row["tokens"]) for row in corpus_table(None, corpus)["Table 1"]}
    assert rows["sci-fi"] == rows["total"] == (20, 11) and rows["crime"] == (0, None)
    assert (distinct(["a b a b"], 1), distinct(["a b a", "c"], 2)) == (0.5, 0.5)


def test_a_trained_model_learns_and_is_loaded_by_name(client, corpus, tiny):
    options = "--model", tiny, "--steps", 80, "--learning-rate", 0.01, "--name", "robots", "--json"
    result = json.loads(cli("train", "plot", corpus, *options).stdout)
    assert result["perplexity"] < result["perplexity_before"] / 100
    [plot] = client.plot("any", writer="robots", start="A robot", sentences=2, top_k=1)
    assert plot.sentences[1] == "It opens the door."


@pytest.mark.parametrize("low_rank", [0, 4])
def test_an_interrupted_run_resumes_exactly(corpus, tiny, low_rank):
    training, notices = Training(tiny, steps=8, save_every=3, learning_rate=0.01, low_rank=low_rank), []
    train(corpus, f"whole{low_rank}", training)
    task = Task(lambda progress: progress.stage == "Training" and progress.done == 4 and task.cancel())
    with pytest.raises(Cancelled):
        task.run(train, corpus, f"resumed{low_rank}", training)
    Task(lambda progress: notices.append(progress.notice)).run(train, corpus, f"resumed{low_rank}", training)
    assert "Resuming from checkpoint-3." in notices
    whole, resumed = (
        load_file(trained.named("writers", f"{name}{low_rank}") / "model.safetensors") for name in ("whole", "resumed")
    )
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)
