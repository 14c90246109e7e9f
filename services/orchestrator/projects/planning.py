"""From a project's story to a request for its film, and from the result back into the project."""

from plotreel.errors import BadInput, NotFound
from plotreel.rpc import access
from plotreel.text.reading import read_bytes
from plotreel.text.sentences import split_sentences
from plotreel.v1.orchestrator_pb2 import DRAWN_WEAK, JobResult, MakeRequest, ScriptFile
from plotreel.v1.plotgen_pb2 import Plot
from plotreel.v1.projects_pb2 import Project
from plotreel.v1.timeline_pb2 import RenderSettings

from ..edits.lines import pair_lines

KINDS = ("script", "genre", "about", "voiceover", "montage")


def is_written(project: Project) -> bool:
    """Whether most of its script is still what a model wrote."""

    def sentences(script: str) -> list[str]:
        return [sentence for line in script.splitlines() for sentence in split_sentences(line)]

    written, now = sentences(project.written_script), sentences(project.script)
    return 2 * len(pair_lines([[sentence] for sentence in written], now)) > len(now)


def _give_script(project: Project, request: MakeRequest) -> None:
    if project.story.script_uri:
        file = access.readable(project.story.script_uri)
        if not file.is_file():
            raise NotFound(f"The script {file.name} is no longer there. Choose it again.", "NO_FILE")
        request.script_file.CopyFrom(ScriptFile(name=file.name, data=read_bytes(file)))
    elif project.script.strip() or not request.voiceover_uri:
        request.script = project.script
        request.plot_genre = project.genre if project.genre and is_written(project) else ""


def asked_settings(project: Project) -> RenderSettings:
    """With no record of what plotreel chose, all the timeline's settings are the user's."""
    timeline = project.timeline
    return timeline.settings if timeline.scenes and not timeline.origin.HasField("settings") else project.settings


def request_for(project: Project) -> MakeRequest:
    """Without the earlier timeline."""
    story, request = (
        project.story,
        MakeRequest(library=project.library, plan_only=True, settings=asked_settings(project)),
    )
    match story.kind or "script":
        case "script":
            _give_script(project, request)
            request.rewrite = story.rewrite
        case "genre":
            request.brief.CopyFrom(story.brief)
        case "about":
            request.about.CopyFrom(story.about)
            request.settings.length_seconds = story.length_seconds
        case "voiceover":
            if not story.voiceover_uri:
                raise BadInput("There is no recording yet. Choose a file, or record one.")
            request.voiceover_uri = story.voiceover_uri
            _give_script(project, request)
        case "montage":
            request.montage.CopyFrom(story.montage)
            request.settings.length_seconds = story.length_seconds
        case other:
            raise BadInput(f"A story's kind must be one of {', '.join(KINDS)}, not {other!r}.")
    if story.draws_weak and story.kind in ("", "script", "genre"):
        request.drawn = DRAWN_WEAK
    return request


def _as_script(plot: Plot) -> str:
    lines = [f"\n> {line}\n" if at in plot.quotes else line for at, line in enumerate(plot.sentences)]
    return "\n".join([f"# {plot.title}", *lines] if plot.title else lines)


def take_result(project: Project, result: JobResult) -> None:
    project.timeline.CopyFrom(result.timeline)
    if project.planning.outdated:
        project.timeline.settings.MergeFrom(project.settings)
    # What was typed meanwhile is not written over.
    if result.HasField("plot") and project.script == project.planning.script:
        project.script = project.written_script = _as_script(result.plot)
        project.genre = result.timeline.genre
        project.story.kind, project.story.script_uri = "script", ""
