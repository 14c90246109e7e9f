"""A model behind OpenAI's chat API, as Ollama, vLLM and llama.cpp's server offer it."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from urllib.parse import unquote, urlsplit

import httpx2

from plotreel.errors import BadInput, Refused
from plotreel.runtime.settings import settings

from .question import Question, text_in
from .waiting import Take, parts_from

# A server may have to load its model before it answers.
TIMEOUT = httpx2.Timeout(300, connect=10)
# Room for a model that reasons first, whatever it is told.
REASONING_TOKENS = 2000
MAX_EVENTS = 10_000
_REASONING = re.compile(r"(?s)\A\s*<think>.*?(?:</think>\s*|\Z)")


class RemoteChat:
    def __init__(self, url: str) -> None:
        """Such as http://localhost:11434/v1#llama3.2. After the # is the model, if the server has several."""
        parts = urlsplit(url)
        if parts.username or parts.query:
            # The URL is stored in timelines and jobs.
            raise BadInput(
                "A writer's URL may hold no password or query. Set PLOTREEL_WRITER and PLOTREEL_WRITER_KEY.", "WRITER"
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._base, self._model = f"{parts.scheme}://{parts.netloc}{path}", unquote(parts.fragment)
        key, own = settings().writer_key, urlsplit(settings().writer)
        # The key is for the server's own writer, and goes to no other host.
        is_trusted = (parts.scheme, parts.netloc) == (own.scheme, own.netloc)
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key and is_trusted else {}

    @contextmanager
    def _call(self, method: str, path: str, body: object = None) -> Iterator[httpx2.Response]:
        """With no proxy and no redirects, so that nothing goes to any other address."""
        try:
            with (
                httpx2.Client(headers=self._headers, timeout=TIMEOUT, trust_env=False) as client,
                client.stream(method, self._base + path, json=body) as response,
            ):
                if not response.is_success:
                    said = " ".join(next(response.iter_text(300), "").split())
                    raise self._failure(f"it answered {response.status_code} {response.reason_phrase} {said}".strip())
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self._failure(str(error) or type(error).__name__) from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._failure("its answer is not in the form of OpenAI's API") from error

    def _failure(self, cause: str) -> Refused:
        return Refused(f"Cannot use the writer at {self._base}: {cause}.", "WRITER")

    def _only_model(self) -> str:
        with self._call("GET", "/models") as response:
            names = [str(model["id"]) for model in json.loads(response.read())["data"] or []]
        if len(names) != 1:
            offered = f"It has {', '.join(names[:20])}." if names else "It lists none."
            raise BadInput(f"Name the writer's model, as in {self._base}#MODEL. {offered}", "WRITER")
        return names[0]

    def answer(self, question: Question, hear: Callable[[str], object] = lambda _: None) -> str:
        answer = ""
        for part in parts_from(partial(self._ask, question)):
            answer += part
            hear(_REASONING.sub("", answer))
        return _REASONING.sub("", answer)

    def _ask(self, question: Question, take: Take) -> None:
        model, tokens = self._model or self._only_model(), question.max_tokens + REASONING_TOKENS
        with self._call(
            "POST", "/chat/completions", question.body() | {"model": model, "max_tokens": tokens}
        ) as response:
            for event in islice(httpx2.EventSource(response), MAX_EVENTS):
                if event.data == "[DONE]":
                    break
                chunk = json.loads(event.data)
                if "error" in chunk:
                    raise self._failure(f"it failed with {str(chunk['error'])[:300]}")
                if take(text_in(chunk)):
                    break
