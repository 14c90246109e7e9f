"""Films in progress. Each save is a new file that only one writer can make, so no edit overwrites another."""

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
from plotreel.timeline.files import MAX_SCENES, as_dict
from plotreel.v1.projects_pb2 import Project

FORMAT_VERSION = 1
KEPT_REVISIONS = 5
MAX_PROJECTS, MAX_BYTES = 1000, 32 * 2**20


def folder_of(project_id: str) -> Place:
    if not re.fullmatch("[0-9a-f]{12}", project_id):
        raise NotFound(f"There is no project {project_id[:40]!r}.", "NO_PROJECT")
    return access.own_folder() / "projects" / project_id


def _revisions(folder: Place) -> list[Place]:
    """Oldest first, within each project."""
    return sorted((file for file in files_under(folder) if re.fullmatch(r"\d{9}\.json", file.name)), key=str)


def _read(file: Place) -> Project:
    document = json.loads(file.read_bytes())
    require_format(document["format_version"], FORMAT_VERSION, "this project")
    return ParseDict(document, Project())


def load(project_id: str) -> Project:
    revisions = _revisions(folder_of(project_id))
    if not revisions:
        raise NotFound("That project has been deleted.", "NO_PROJECT")
    return _read(revisions[-1])


@lru_cache(4 * MAX_PROJECTS)
def _heading(file: Place) -> Project:
    whole = _read(file)
    return Project(id=whole.id, revision=whole.revision, name=whole.name, library=whole.library)


def headings() -> list[Project]:
    latest = {file.parent.name: file for file in _revisions(access.own_folder() / "projects")}
    found = []
    for file in latest.values():
        with suppress(FileNotFoundError):
            found.append((file.stat().st_mtime_ns, _heading(file)))
    return [heading for _, heading in sorted(found, key=lambda pair: -pair[0])]


def save(project: Project) -> None:
    """Fills in its id and its new revision."""
    within("A project's size in bytes", project.ByteSize(), 0, MAX_BYTES)
    within("The number of scenes", len(project.timeline.scenes), 0, MAX_SCENES)
    if not project.id:
        within("The number of projects", len(headings()) + 1, 1, MAX_PROJECTS)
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
        with atomic(folder / f"{project.revision:09}.json", replace=False) as draft:
            draft.write_text(json.dumps(as_dict(project)))
    except FileExistsError:
        raise conflict from None
    for old in revisions[:-KEPT_REVISIONS]:
        old.unlink(missing_ok=True)


def delete(project_id: str) -> None:
    remove_folder(folder_of(project_id))
