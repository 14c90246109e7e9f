"""Writes 429e806.tar.xz: one of each thing that users store. Run it with that commit installed.

The paths inside start with FOLDER, so the tests unpack it there.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path("/tmp/plotreel-429e806")
os.environ["PLOTREEL_HOME"] = str(FOLDER / "home")
sys.path.insert(0, str(Path(__file__).parent.parent))

import av  # noqa: E402
from helpers import cli, ffmpeg, serving, srt  # noqa: E402
from tokenizers import Tokenizer, decoders, models, pre_tokenizers  # noqa: E402
from transformers import AutoModelForCausalLM, GPT2Config, PreTrainedTokenizerFast  # noqa: E402

from plotreel import Client  # noqa: E402
from plotreel.v1 import orchestrator_pb2 as pb  # noqa: E402
from plotreel.v1.projects_pb2 import Project, SaveProjectRequest  # noqa: E402
from plotreel.v1.timeline_pb2 import RenderSettings  # noqa: E402

SAID = {
    "bread": "We knead the dough and bake the bread.",
    "boats": "The fishing boats leave the harbour.",
    "snow": "Snow falls on the hills all night.",
}
SCRIPT = "# Village\nThe boats leave the harbour.\nWe bake the bread.\nPenguins play chess."


def footage():
    (folder := FOLDER / "footage").mkdir(parents=True)
    for turn, name in enumerate([*SAID, "DJI_0001"]):
        ffmpeg(f"-f lavfi -i testsrc2=96x54:25:d=8,hue={90 * turn} -crf 40", folder / f"{name}.mp4")
    for name, line in SAID.items():
        srt(folder / f"{name}.srt", line)
    srt(folder / "DJI_0001.srt", *(f"GPS (-45.6789, 12.3456, {n}), D 24.26m, H 6.00m" for n in range(3)), seconds=2)
    return folder


def trained_models(scratch):
    letters = {letter: n for n, letter in enumerate(["<end>", *sorted(pre_tokenizers.ByteLevel.alphabet())])}
    tokenizer = Tokenizer(models.BPE(letters, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>", bos_token="<end>").save_pretrained(scratch)
    shape = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 256, "bos_token_id": 0, "eos_token_id": 0}
    AutoModelForCausalLM.from_config(GPT2Config(vocab_size=len(letters), **shape)).save_pretrained(scratch)
    with (scratch / "plots.csv").open("w") as file:
        csv.writer(file).writerows(
            [["Genre", "Plot"], *(["comedy", f"A robot finds {n} keys. It opens the door."] for n in range(20))]
        )
    cli("train", "plot", scratch / "plots.csv", "--model", scratch, "--steps", 400, "--learning-rate", 0.02, "--name", "robots").check_returncode()  # fmt: skip
    cli("sample", scratch / "cartoon", "--cartoon").check_returncode()
    cli("train", "synth", scratch / "cartoon", *"--steps 2 --captioner-steps 2 --side 16 --width 4".split()).check_returncode()  # fmt: skip
    for picture in (FOLDER / "home/synth").rglob("*.png"):
        picture.unlink()
    shutil.rmtree(scratch)


def films(folder):
    look = RenderSettings(width=160, height=90)
    with serving() as server, Client() as client:
        made = client.make(FOLDER / "film.mp4", script=SCRIPT, footage=folder, settings=look)
        project = Project(name="Village", library="default", script=SCRIPT, timeline=made.timeline)
        client.stubs.projects.SaveProject(SaveProjectRequest(project=project))
        look.width, look.height = 1280, 720
        job = client.stubs.orchestrator.SubmitJob(
            pb.SubmitJobRequest(make=pb.MakeRequest(script=SCRIPT, settings=look))
        )
        while client.job(job.job.id).progress.stage != "Rendering":
            time.sleep(0.05)
        server.kill()
    with av.open(FOLDER / "film.mp4") as film:
        assert film.streams.video[0].frames


shutil.rmtree(FOLDER, ignore_errors=True)
films(footage())
trained_models(FOLDER / "scratch")
secret = cli("tokens", "add", "editor", "--write", "default", "--file", FOLDER / "tokens.json").stdout.strip()
(FOLDER / "secret.json").write_text(json.dumps(secret))
for transient in ("renders", "run", "checkpoints"):
    shutil.rmtree(FOLDER / "home" / transient, ignore_errors=True)
(FOLDER / "home/server.log").unlink(missing_ok=True)
archive = Path(__file__).with_name("429e806.tar.xz")
subprocess.run(["tar", "--sparse", "--owner=0", "--group=0", "-cJf", archive, "-C", FOLDER, "."], check=True)
