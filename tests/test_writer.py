"""The writer's engines: llama.cpp in this process, and a server of the user's."""

import json
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
import torch
import xllamacpp
from helpers import eventually, free_address, settings_from
from plotreel.services.plotgen.chat import chat_with
from plotreel.services.plotgen.chat.lines import grammar_of, literal
from plotreel.services.plotgen.chat.question import Instruction, Question
from plotreel.services.plotgen.chat.remote import RemoteChat
from transformers import AutoModelForCausalLM, AutoTokenizer

from plotreel import PlotreelError
from plotreel.errors import Cancelled
from plotreel.models.hub import converted, fetch
from plotreel.rpc.stubs import last
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.v1.plotgen_pb2 import Brief, PerplexityRequest, WritePlotsRequest

STORY = "The old mine had been shut for years, but one night a light was seen in it, and the sheriff rode out to look."
QUESTION = Question(Instruction("Answer briefly."), "What is the capital of France?", 8)


@pytest.fixture(scope="module")
def gguf():
    return converted(settings().writer, "gguf") / "model.gguf"


@pytest.fixture(scope="module")
def plain():
    folder = fetch(settings().writer)
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32), AutoTokenizer.from_pretrained(folder)


def test_the_converted_model_says_what_the_original_does_and_opens_no_port(plain):
    model, tokenizer = plain
    prompt = tokenizer.apply_chat_template(QUESTION.body()["messages"], add_generation_prompt=True, return_tensors="pt")
    written = model.generate(**prompt, max_new_tokens=6, do_sample=False)[0, prompt["input_ids"].shape[1] :]
    before = psutil.Process().net_connections("inet")
    assert chat_with(settings().writer).answer(QUESTION).startswith(tokenizer.decode(written))
    assert [c for c in psutil.Process().net_connections("inet") if c not in before] == []


def test_a_users_words_stay_words_in_a_grammar():
    words = 'Zoë said "no" | \\ [a-z]* ::= '
    asked = Question(QUESTION.instruction, "Say it.", 80, grammar=grammar_of(literal(words)))
    assert chat_with(settings().writer).answer(asked).strip() == words.strip()


def test_perplexity_is_the_models_own(client, plain):
    model, tokenizer = plain
    tokens = torch.tensor([tokenizer.encode(f"\n{STORY}")])
    expected = torch.nn.functional.cross_entropy(model(tokens).logits[0, :-1], tokens[0, 1:]).exp().item()
    for precision, tolerance in (("float32", 1e-3), ("", 0.1)):
        scored = client.stubs.plotgen.Perplexity(PerplexityRequest(texts=[STORY, ""], precision=precision))
        assert scored.perplexities == [pytest.approx(expected, rel=tolerance), 1]


def test_a_gguf_file_writes_and_a_damaged_one_is_named(client, gguf, tmp_path):
    own = shutil.copy(gguf, tmp_path / "Own.GGUF")
    assert client.plot("crime", sentences=2, seed=1, writer=str(own)) == client.plot("crime", sentences=2, seed=1)
    (cut := tmp_path / "cut.gguf").write_bytes(gguf.read_bytes()[:5_000_000])
    for writer, message in ((cut, "cannot load"), (tmp_path / "none.gguf", "no file")):
        with pytest.raises(PlotreelError, match=message):
            client.plot("crime", writer=str(writer))
    with pytest.raises(PlotreelError, match="Steering needs"):
        client.plot("crime", writer=str(own), steering={})


def test_a_real_server_writes(client, gguf):
    params, address = xllamacpp.CommonParams(), free_address()
    params.model.path, params.n_ctx, params.verbosity, params.n_predict = str(gguf), 2048, -1, 60
    params.hostnames, params.port = ["127.0.0.1"], int(address.partition(":")[2])
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    server = xllamacpp.Server(params)
    assert "Paris" in RemoteChat(f"http://{address}").answer(QUESTION)
    [plot] = client.plot("crime", sentences=2, seed=1, writer=f"http://{address}/v1")
    assert len(plot.sentences) == 2
    del server


@contextmanager
def answering(*bodies, status=200, models=("only",), **headers):
    """A server that answers with each body in turn. Gives its URL, and the headers and body of each request that it gets."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def reply(self, status, text, headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

        def do_GET(self):
            self.reply(200, json.dumps({"data": [{"id": name} for name in models]}), {})

        def do_POST(self):
            heard.append((self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.reply(status, bodies[(len(heard) - 1) % len(bodies)], {"Content-Type": "text/event-stream"} | headers)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", heard
        server.shutdown()


def streamed(*parts):
    return "".join(f"data: {json.dumps({'choices': [{'delta': {'content': part}}]})}\n\n" for part in parts)


def test_reasoning_is_dropped_and_the_key_goes_only_to_the_servers_own_writer():
    body = streamed("<think>Hm", ".</think>\n", "Paris.") + "data: [DONE]\n\n"
    with answering(body) as (own, by_own), answering(body) as (other, by_other):
        environment = {"PLOTREEL_WRITER": own, "PLOTREEL_WRITER_KEY": "secret", "HTTP_PROXY": other, "NO_PROXY": ""}
        with settings_from(environment):
            assert [RemoteChat(url).answer(QUESTION) for url in (own, f"{other}#qwen3%3A8b")] == ["Paris."] * 2
    told = [(headers["Authorization"], asked["model"]) for headers, asked in by_own + by_other]
    assert told == [("Bearer secret", "only"), (None, "qwen3:8b")]


def test_a_redirect_is_not_followed():
    with answering("") as (other, heard), answering("", status=307, Location=f"{other}/chat/completions") as (url, _):
        with pytest.raises(PlotreelError, match="answered 307"):
            RemoteChat(url).answer(QUESTION)
        assert not heard


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("", {"models": ("a", "b")}, "#MODEL. It has a, b"),
        ("no such model", {"status": 404}, "404 Not Found no such model"),
        ("data: <html>\n\n", {}, "not in the form"),
        ('data: {"error": "out of memory"}\n\n', {}, "out of memory"),
        (streamed("I cannot help with"), {}, "no usable plot"),
    ],
)
def test_a_server_that_fails_says_why(client, body, options, message):
    with answering(body, **options) as (url, _), pytest.raises(PlotreelError, match=message):
        client.plot("crime", writer=url)


def test_a_url_with_a_password_or_no_server_is_refused(client):
    for url, message in ((f"http://me:pw@{free_address()}", "no password"), (f"http://{free_address()}", "Cannot use")):
        with pytest.raises(PlotreelError, match=message):
            client.plot("crime", writer=url)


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


def test_a_silent_server_does_not_hold_up_a_cancelled_caller():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        task, chat = tasks.Task(), RemoteChat(f"http://127.0.0.1:{silent.getsockname()[1]}#model")
        threading.Timer(0.2, task.cancel).start()
        with pytest.raises(Cancelled):
            task.run(chat.answer, QUESTION)


def test_a_prompt_that_is_too_long_for_the_engine_says_so():
    with pytest.raises(PlotreelError, match="context"):
        chat_with(settings().writer).answer(Question(QUESTION.instruction, "word " * 5000, 8))
