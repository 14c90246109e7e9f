"""Undoing and redoing. A step is an earlier revision, from which the timeline and the settings are taken."""

from plotreel.errors import Refused
from plotreel.v1.projects_pb2 import Project

from . import revisions

UNDO_STEPS = 100


def note_edit(project: Project, group: str = "") -> None:
    """Called when its timeline or its settings have changed since it was loaded."""
    if not (group and group == project.undo_group):
        project.undo_revisions[:] = [*project.undo_revisions, project.revision][-UNDO_STEPS:]
    project.ClearField("redo_revisions")
    _mark_changed(project, group)


def _mark_changed(project: Project, group: str) -> None:
    project.undo_group = group
    if project.planning_job:
        project.planning.outdated = True


def go_to(project: Project, revision: int, is_redo: bool) -> None:
    steps, other = project.undo_revisions, project.redo_revisions
    if is_redo:
        steps, other = other, steps
    if steps[-1:] != [revision]:
        raise Refused("The film has just been changed in another tab. Look at it, and try again.", "CONFLICT")
    then = revisions.load(project.id, steps.pop())
    other.append(project.revision)
    project.timeline.CopyFrom(then.timeline)
    project.settings.CopyFrom(then.settings)
    _mark_changed(project, "")
