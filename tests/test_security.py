import os
import subprocess
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import grpc
import pytest
from helpers import ROOT, cli, colour, frames, free_address, scene, serving, settings_from, srt, timeline

from plotreel import Client, PlotreelError
from plotreel.rpc.stubs import CALLER_HEADER
from plotreel.rpc.tokens import OWNER
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1.files_pb2 import DownloadRequest
from plotreel.v1.files_pb2_grpc import FilesServiceStub
from plotreel.v1.plotgen_pb2 import ReviseRequest
from plotreel.v1.render_pb2 import ExportRequest, PreviewRequest, RenderRequest
from plotreel.v1.timeline_pb2 import Clip


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server with TLS, tokens and one root, in which each library has its folder."""
    folder, address = tmp_path_factory.mktemp("site"), free_address()
    subprocess.run([ROOT / "deploy/certificates.sh", folder], check=True, capture_output=True)
    for name in ("archive/news", "archive/sport", "private"):
        (folder / name).mkdir(parents=True)
        colour(folder / name / "clip.mp4")

    def tokens(*arguments):
        return cli("tokens", *arguments, "--file", folder / "tokens.json").stdout.strip()

    @contextmanager
    def as_(token):
        reach = {"PLOTREEL_TOKEN": token, "PLOTREEL_TLS_CA": str(folder / "ca.crt")}
        with settings_from(reach), Client(address) as client:
            yield client

    editor, viewer = tokens("add", "editor", "--write", "news"), tokens("add", "viewer", "--read", "news")
    environment = {
        "PLOTREEL_HOME": folder / "home",
        "PLOTREEL_TOKENS": folder / "tokens.json",
        "PLOTREEL_TLS_CERT": folder / "tls.crt",
        "PLOTREEL_TLS_KEY": folder / "tls.key",
        "PLOTREEL_ROOTS": f"{folder}/archive/{{library}}",
    }
    with serving("--listen", address, **environment):
        yield SimpleNamespace(folder=folder, address=address, tokens=tokens, as_=as_, editor=editor, viewer=viewer)


@contextmanager
def refused(reason):
    with pytest.raises(PlotreelError) as refusal:
        yield
    assert refusal.value.reason == reason, refusal.value


def test_tokens_are_needed_and_rotate_without_a_restart(site):
    def works(token):
        with site.as_(token) as client:
            try:
                return client.info().caller == "bot"
            except PlotreelError as error:
                assert error.code == "UNAUTHENTICATED"
                return False

    old, new = site.tokens("add", "bot", "--read", "*"), site.tokens("add", "bot")
    assert list(map(works, ["", "wrong", old, new])) == [False, False, True, True]
    assert new not in (site.folder / "tokens.json").read_text()
    site.tokens("retire", "bot")
    assert (works(old), works(new)) == (False, True)
    site.tokens("remove", "bot")
    assert not works(new)


def test_a_new_token_inherits_nothing_from_one_of_the_same_name(site):
    with site.as_(site.tokens("add", "intern", "--read", "news")) as first:
        notes = first.write("notes.txt", 4, [b"mine"]).uri
        first.run(pb.SubmitJobRequest(render=RenderRequest(timeline=timeline(scene(site.folder / "archive/news/clip.mp4")))))  # fmt: skip
    site.tokens("remove", "intern")
    with site.as_(site.tokens("add", "intern", "--read", "news")) as second, refused("OUTSIDE_ROOTS"):
        assert second.jobs() == []
        list(second.read(notes))


def test_a_token_reaches_only_its_libraries_and_its_own_jobs(site, tmp_path):
    talk = srt(tmp_path / "talk.srt", "The harbour opens at dawn.")
    with site.as_(site.editor) as editor:
        editor.index(editor.upload(talk, "news").folder_uri, "news")
        job = editor.jobs()[-1].id
        with refused("LIBRARY"):
            editor.upload(talk, "sport")
        with refused("LIBRARY"):
            editor.index(site.folder / "archive/news", "sport")
    with site.as_(site.viewer) as viewer:
        assert "harbour" in viewer.search("the harbour", "news").results[0].text and not viewer.jobs()
        with refused("LIBRARY"):
            viewer.remove_library("news")
        with refused("NO_JOB"):
            viewer.cancel(job)
    with site.as_(site.tokens("add", "fan", "--read", "sport")) as fan:
        assert fan.libraries() == []
        with refused("LIBRARY"):
            fan.make(None, script="The harbour.", library="news", plan_only=True)


def test_nothing_is_read_or_written_outside_the_roots(site, tmp_path):
    news, private = site.folder / "archive/news", site.folder / "private"
    (news / "link.mp4").symlink_to(private / "clip.mp4")
    (news / "door").symlink_to(private)
    own = timeline(scene(news / "clip.mp4"))
    with site.as_(site.editor) as editor:
        for path in ("../../private/clip.mp4", "link.mp4", "door/clip.mp4", "../sport/clip.mp4"):
            with refused("OUTSIDE_ROOTS"):
                editor.render(timeline(scene(news / path)), tmp_path / "film.mp4")
            with refused("OUTSIDE_ROOTS"):
                editor.download(str(news / path), tmp_path / "copy.mp4")
            with refused("OUTSIDE_ROOTS"):
                editor.stubs.render.Preview(PreviewRequest(clip=Clip(path=str(news / path))))
            with refused("OUTSIDE_ROOTS"):
                editor.stubs.render.Export(ExportRequest(timeline=own, output_uri=f"{news / path}/../x.edl"))
        for setting in ("music", "font"):
            with refused("OUTSIDE_ROOTS"):
                editor.render(timeline(*own.scenes, **{setting: str(private / "clip.mp4")}), tmp_path / "film.mp4")
        with refused("OUTSIDE_ROOTS"):
            editor.run(pb.SubmitJobRequest(render=RenderRequest(timeline=own, output_uri=str(news / "door/film.mp4"))))
        with refused("OUTSIDE_ROOTS"):
            editor.delete(str(news / "clip.mp4"))
        with pytest.raises(PlotreelError, match="cannot name a file"):
            editor.write("../../escape.mp4", 1, [b"x"], "news")
        report = editor.index(news, "news", pictures=False)
        assert [os.path.basename(skipped.path) for skipped in report.skipped] == ["door", "link.mp4"]  # noqa: PTH119
        editor.render(own, tmp_path / "film.mp4")
    assert len(frames(tmp_path / "film.mp4")) == 25 and [path.name for path in private.iterdir()] == ["clip.mp4"]


def test_a_caller_cannot_claim_to_be_another(site):
    authority = grpc.ssl_channel_credentials((site.folder / "ca.crt").read_bytes())
    headers = [("authorization", f"Bearer {site.viewer}"), (CALLER_HEADER, OWNER.to_json())]
    with grpc.secure_channel(site.address, authority) as channel, pytest.raises(grpc.RpcError) as refusal:
        next(FilesServiceStub(channel).Download(DownloadRequest(uri=str(site.folder / "tls.key")), metadata=headers))
    assert refusal.value.code() == grpc.StatusCode.PERMISSION_DENIED


def test_only_offered_models_can_be_named(site, tmp_path):
    with site.as_(site.editor) as editor:
        for writer in (str(tmp_path), str(tmp_path / "a.gguf"), f"http://{site.address}/v1"):
            with refused("MODEL"):
                editor.plot("crime", writer=writer)
            with refused("MODEL"):
                list(editor.stubs.plotgen.Revise(ReviseRequest(writer=writer)))
        with refused("MODEL"):
            editor.index(site.folder / "archive/news", "news", embedder=str(tmp_path))
        with refused("MODEL"):
            editor.make(None, script="Hello.", settings={"voice": str(tmp_path / "voice.onnx")})


def test_an_upload_is_whole_and_replaces_nothing(site):
    with site.as_(site.viewer) as viewer:
        for size in (3, 5):
            with refused("UPLOAD_SIZE"):
                viewer.write("notes.txt", size, [b"four"])
        stored = viewer.write("notes.txt", 4, [b"fo", b"ur"]).uri
        with refused("NAME_TAKEN"):
            viewer.write("notes.txt", 4, [b"five"])
        assert b"".join(viewer.read(stored)) == b"four"


def test_a_loopback_port_gives_other_users_only_the_storage(tmp_path):
    private = colour(tmp_path / "private.mp4")
    with serving("--listen", address := free_address(), PLOTREEL_HOME=tmp_path / "home"):
        with Client(address) as owner:
            assert b"".join(owner.read(str(private))) == private.read_bytes()
        with settings_from({"PLOTREEL_CACHE": str(tmp_path / "theirs")}), Client(address) as other:
            for path in (private, tmp_path / "home/jobs.sqlite"):
                with refused("OUTSIDE_ROOTS"):
                    other.download(str(path), tmp_path / "copy")


@pytest.mark.parametrize("playlist", ["ffconcat version 1.0\nfile real.mp4\n", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nreal.mp4\n#EXT-X-ENDLIST\n"])  # fmt: skip
def test_a_playlist_posing_as_a_video_opens_nothing(client, tmp_path, playlist):
    colour(tmp_path / "real.mp4")
    (posing := tmp_path / "posing.mp4").write_text(playlist)
    with refused("BAD_MEDIA"):
        client.render(timeline(scene(posing)), tmp_path / "film.mp4")
    with refused("BAD_MEDIA"):
        client.render(timeline(scene(tmp_path / "real.mp4"), music=str(posing)), tmp_path / "film.mp4")


def test_removing_a_video_purges_all_that_was_made_from_it(client, library, tmp_path):
    kept, removed = (colour(tmp_path / f"{name}.mp4", name, options="-f lavfi -i sine=duration=3") for name in ("red", "blue"))  # fmt: skip
    client.index(tmp_path, library, pictures=False, transcribe=False)
    cache = ROOT.joinpath(os.environ["PLOTREEL_HOME"], "renders")
    before = set(cache.glob("*"))
    client.render(timeline(scene(kept), scene(removed)), tmp_path / "film.mp4")
    for moving in (False, True):
        client.stubs.render.Preview(PreviewRequest(clip=Clip(path=str(removed), end_seconds=1), moving=moving))
    assert len(set(cache.glob("*")) - before) == 5
    client.remove_library(library, removed)
    [left] = set(cache.glob("*")) - before
    assert frames(left)[..., 0].mean() > 200 and removed.exists()


def test_callers_without_a_token_cannot_hold_the_server_up(site):
    authority, never = grpc.ssl_channel_credentials((site.folder / "ca.crt").read_bytes()), threading.Event()
    with grpc.secure_channel(site.address, authority) as channel:
        silent = channel.stream_unary("/plotreel.v1.ServerService/GetInfo").future(iter(never.wait, True))
        assert silent.exception(30).code() == grpc.StatusCode.UNAUTHENTICATED
        never.set()
