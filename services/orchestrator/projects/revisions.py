"""Storing projects. Each save is a new file that only one writer can make, so no edit overwrites another."""

import json
import re
import uuid
from contextlib import suppress
from functools import lru_cache

from google.protobuf.json_format import ParseDict

from plotreel.errors import NotFound, Refused, require_format, within
from plotreel.rpc import access
from plotreel.storage.files import atomic
from plotreel.storage.places import Place, files_under, remove_folder
from plotreel.timeline.clips import played_clips, span_of
from plotreel.timeline.files import MAX_SCENES
from plotreel.v1.projects_pb2 import Outline, Project

# Format 1 is JSON. Format 2 is binary, which is quicker to read and write.
FORMAT_VERSION = 2
KEPT_REVISIONS = 5
LONGEST_OPENING = 120
MAX_PROJECTS, MAX_BYTES = 1000, 32 * 2**20


def folder_of(project_id: str) -> Place:
    if not re.fullmatch("[0-9a-f]{12}", project_id):
        raise NotFound(f"There is no project {project_id[:40]!r}.", "NO_PROJECT")
    return access.own_folder() / "projects" / project_id


def _revisions(folder: Place) -> list[Place]:
    """Oldest first, within each project."""
    return sorted((file for file in files_under(folder) if re.fullmatch(r"\d{9}\.(?:json|pb)", file.name)), key=str)


def _read(file: Place) -> Project:
    data = file.read_bytes()
    project = ParseDict(json.loads(data), Project()) if file.suffix == ".json" else Project.FromString(data)
    require_format(project.format_version, FORMAT_VERSION, "this project")
    return project


def load(project_id: str, revision: int = 0) -> Project:
    """By default, its latest revision."""
    revisions = [file for file in _revisions(folder_of(project_id)) if revision in (0, int(file.stem))]
    if not revisions:
        raise NotFound("That project has been deleted.", "NO_PROJECT")
    return _read(revisions[-1])


@lru_cache(4 * MAX_PROJECTS)
def _entry(file: Place) -> tuple[Project, Outline]:
    whole = _read(file)
    timeline = whole.timeline
    opening = timeline.title or next(
        (scene.text for scene in timeline.scenes if scene.text), whole.script.lstrip("# \n")
    )
    outline = Outline(opening=opening[:LONGEST_OPENING].partition("\n")[0], scene_count=len(timeline.scenes))
    outline.saved_at = file.stat().st_mtime_ns / 1e9
    for clip in played_clips(timeline)[:1]:
        outline.poster.CopyFrom(span_of(clip))
    return Project(id=whole.id, revision=whole.revision, name=whole.name, library=whole.library), outline


def listed() -> list[tuple[Project, Outline]]:
    """Newest first."""
    latest = {file.parent.name: file for file in _revisions(access.own_folder() / "projects")}
    found = []
    for file in latest.values():
        with suppress(FileNotFoundError):
            found.append(_entry(file))
    return sorted(found, key=lambda entry: -entry[1].saved_at)


def save(project: Project) -> None:
    """Fills in its id and its new revision."""
    within("A project's size in bytes", project.ByteSize(), 0, MAX_BYTES)
    within("The number of scenes", len(project.timeline.scenes), 0, MAX_SCENES)
    if not project.id:
        within("The number of projects", len(listed()) + 1, 1, MAX_PROJECTS)
        project.id, project.revision = uuid.uuid4().hex[:12], 0
    folder = folder_of(project.id)
    revisions = _revisions(folder)
    conflict = Refused("This project has been changed or deleted elsewhere since it was opened.", "CONFLICT")
    latest = int(revisions[-1].stem) if revisions else 0
    project.format_version, project.revision = FORMAT_VERSION, project.revision + 1
    if project.revision == latest and _read(revisions[-1]) == project:
        # It was saved already, and the answer got lost.
        return
    if project.revision != latest + 1:
        raise conflict
    try:
        with atomic(folder / f"{project.revision:09}.pb", replace=False) as draft:
            draft.write_bytes(project.SerializeToString())
    except FileExistsError:
        raise conflict from None
    for old in revisions[:-KEPT_REVISIONS]:
        if int(old.stem) not in (*project.undo_revisions, *project.redo_revisions):
            old.unlink(missing_ok=True)


def delete(project_id: str) -> None:
    remove_folder(folder_of(project_id))
