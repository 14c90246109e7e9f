"""Realistic requests for each service, and for the whole path. load.py runs them."""

import os
import random
import time

import gevent
import grpc.experimental.gevent
from locust import User, task

grpc.experimental.gevent.init_gevent()
# Each call in flight holds one of these threads. With the usual ten, answers would queue in the client.
gevent.get_hub().threadpool.maxsize = 1000

from plotreel import Client, PlotreelError  # noqa: E402
from plotreel.rpc.stubs import last  # noqa: E402
from plotreel.v1 import orchestrator_pb2 as jobs  # noqa: E402
from plotreel.v1 import retrieval_pb2 as retrieval  # noqa: E402
from plotreel.v1.projects_pb2 import ChangeProjectRequest, SaveProjectRequest  # noqa: E402
from plotreel.v1.render_pb2 import NarrateRequest, PlanPlaybackRequest, PlayRequest, RenderRequest  # noqa: E402
from plotreel.v1.summarizer_pb2 import MergeRequest, Pair  # noqa: E402
from plotreel.v1.synth_pb2 import Beat, DrawRequest  # noqa: E402
from plotreel.v1.timeline_pb2 import RenderSettings, Scene, Timeline  # noqa: E402

LIBRARY = os.environ.get("LIBRARY", "sample")
WHO = "The detective", "An old sailor", "A young woman", "The pilot", "A stranger in a dark coat"
DOES = "watches a cat", "drinks a cup of coffee", "finds some ancient coins", "waits beside a rocket", "climbs a wall"
WHEN = "at dawn", "before the storm", "after a long night", "while the town sleeps", "for the last time"
SAID = (
    "police say that two men were seen leaving the building shortly after midnight.",
    "the launch has been put off until tuesday because of high winds along the coast.",
    "nobody in the village had seen anything like it in more than forty years.",
)


def sentence():
    return " ".join(map(random.choice, (WHO, DOES, WHEN))) + "."


class Caller(User):
    abstract = True

    def on_start(self):
        self.client = Client()

    def on_stop(self):
        self.client.close()

    @task
    def call(self):
        """Refusals are counted apart, so that they do not flatter the percentiles."""
        began, name, failure = time.monotonic(), "answered", None
        try:
            self.request()
        except PlotreelError as error:
            name, failure = ("refused", None) if error.reason == "OVERLOADED" else ("failed", error)
        facts = {"response_time": 1000 * (time.monotonic() - began), "response_length": 0, "exception": failure}
        self.environment.events.request.fire(request_type=type(self).__name__, name=name, **facts)
        if name != "answered":
            time.sleep(random.uniform(0.5, 1.5))


class Plotgen(Caller):
    def request(self):
        self.client.plot(random.choice(["crime", "romance", "western", "comedy"]), sentences=4)


class Summarizer(Caller):
    def request(self):
        self.client.stubs.summarizer.Merge(
            MergeRequest(pairs=[Pair(sentence=sentence(), subtitle=random.choice(SAID))])
        )


class Retrieval(Caller):
    def request(self):
        self.client.search(sentence(), LIBRARY)


class Render(Caller):
    def on_start(self):
        super().on_start()
        self.videos = [source for source in self.client.library(LIBRARY).sources if source.duration_seconds > 4]
        self.output = f"{self.client.info().folder_uri}/load/{id(self)}.mp4"

    def request(self):
        # Each starts somewhere new, so the cache does not help.
        start = random.uniform(0, 2)
        clip = {"path": random.choice(self.videos).path, "start_seconds": start, "end_seconds": start + 2}
        look = RenderSettings(width=640, height=360, audio="original")
        plan = Timeline(scenes=[Scene(text=sentence(), clip=clip)], settings=look)
        last(self.client.stubs.render.Render(RenderRequest(timeline=plan, output_uri=self.output)))


class Finding(Render):
    """Retrieval's calls other than a search, in turn."""

    def request(self):
        calls, start = self.client.stubs.retrieval, random.uniform(0, 2)
        span = {"path": random.choice(self.videos).path, "start_seconds": start, "end_seconds": start + 2}
        shots = [{"text": sentence(), "framing": {"span": span}}]
        calls.FindFraming(retrieval.FindFramingRequest(shots=shots, settings={"width": 360, "height": 640}))
        calls.FindQuotes(retrieval.FindQuotesRequest(library=LIBRARY, quotes=[random.choice(SAID)]))
        calls.FindHighlights(retrieval.FindHighlightsRequest(library=LIBRARY, count=4, seconds=2))
        calls.Research(retrieval.ResearchRequest(library=LIBRARY, subject=random.choice(DOES)))
        calls.CheckClaims(retrieval.CheckClaimsRequest(claims=[sentence()], sources=[random.choice(SAID)]))


class Narration(Caller):
    def request(self):
        self.client.stubs.render.Narrate(NarrateRequest(texts=[f"{random.randrange(10**6)}: {sentence()}"]))


class Editing(Render):
    """As in the studio: an edit to a project, and then the start of its cut."""

    def on_start(self):
        super().on_start()
        scenes = [{"clip": {"path": video.path, "start_seconds": 2, "end_seconds": 4}} for video in self.videos]
        project = {"library": LIBRARY, "timeline": {"scenes": scenes, "settings": {"audio": "original"}}}
        self.project = self.client.stubs.projects.SaveProject(SaveProjectRequest(project=project)).id

    def request(self):
        start, calls = random.uniform(0, 2), self.client.stubs
        edit = {"scene": 1, "trim": {"start_seconds": start, "end_seconds": start + 2}}
        timeline = calls.projects.ChangeProject(ChangeProjectRequest(id=self.project, edit=edit)).project.timeline
        calls.render.PlanPlayback(PlanPlaybackRequest(timeline=timeline))
        for is_sound in (False, True):
            calls.render.Play(PlayRequest(timeline=timeline, sound=is_sound))


class Synth(Caller):
    def request(self):
        self.client.stubs.synth.Draw(DrawRequest(beats=[Beat(text=sentence(), seconds=random.uniform(2, 4))]))


class Orchestrator(Caller):
    def request(self):
        self.client.make(None, script=sentence(), library=LIBRARY, plan_only=True, settings={"audio": "original"})


class Film(Caller):
    def request(self):
        look = RenderSettings(width=640, height=360)
        make = jobs.MakeRequest(script=f"{sentence()} {sentence()}", library=LIBRARY, settings=look)
        for _ in self.client.read(self.client.run(jobs.SubmitJobRequest(make=make)).film.uri):
            pass
