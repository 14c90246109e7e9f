"""The client's edits. Each returns the new timeline, and saves nothing. Numbers count from 1."""

from abc import ABC, abstractmethod
from pathlib import Path

from plotreel.v1.edits_pb2 import Add, Crop, Edit, Swap, Trim
from plotreel.v1.timeline_pb2 import Clip, Timeline

type PathLike = str | Path


class Editing(ABC):
    @abstractmethod
    def edit(self, timeline: Timeline | PathLike, *edits: Edit, refit: bool = False) -> Timeline:
        """Makes several edits at once. With `refit`, every scene that is not locked is fitted to its line."""

    def swap(
        self,
        timeline: Timeline | PathLike,
        scene: int,
        alternative: int | Clip = 0,
        *,
        search: str = "",
        library: str = "",
        shot: int = 0,
    ) -> Timeline:
        """Gives a scene, or one `shot` of it, an alternative, any clip, or what `search` finds."""
        if isinstance(alternative, Clip):
            swap = Swap(clip=alternative)
        else:
            swap = Swap(alternative=alternative, search=search, library=library)
        return self.edit(timeline, Edit(scene=scene, shot=shot, swap=swap))

    def lock(self, timeline: Timeline | PathLike, scene: int, locked: bool = True) -> Timeline:
        return self.edit(timeline, Edit(scene=scene, lock=locked))

    def trim(
        self,
        timeline: Timeline | PathLike,
        scene: int,
        start_seconds: float | None = None,
        end_seconds: float | None = None,
        *,
        shot: int = 0,
    ) -> Timeline:
        """Sets where a shot starts or ends in its source."""
        trim = Trim(start_seconds=start_seconds, end_seconds=end_seconds)
        return self.edit(timeline, Edit(scene=scene, shot=shot, trim=trim))

    def slip(self, timeline: Timeline | PathLike, scene: int, seconds: float, *, shot: int = 0) -> Timeline:
        """Shows a later part of a shot's source, or with a minus an earlier one."""
        return self.edit(timeline, Edit(scene=scene, shot=shot, slip_seconds=seconds))

    def crop(
        self,
        timeline: Timeline | PathLike,
        scene: int,
        x: float | None = None,
        y: float | None = None,
        *,
        end_x: float | None = None,
        end_y: float | None = None,
        fit: str = "",
        shot: int = 0,
    ) -> Timeline:
        """Says where a shot's subject is, from 0 to 1 across and down. With nothing, plotreel frames it again."""
        crop = Crop(x=x, y=y, end_x=end_x, end_y=end_y, fit=fit)
        return self.edit(timeline, Edit(scene=scene, shot=shot, crop=crop))

    def hold(self, timeline: Timeline | PathLike, scene: int, held: bool = True) -> Timeline:
        """Lets the shot before a scene run on through it."""
        return self.edit(timeline, Edit(scene=scene, hold=held))

    def reword(self, timeline: Timeline | PathLike, scene: int, text: str) -> Timeline:
        return self.edit(timeline, Edit(scene=scene, reword=text))

    def add_scene(self, timeline: Timeline | PathLike, scene: int, text: str, clip: Clip | None = None) -> Timeline:
        """Adds a scene that will have this number. With no clip, one is found for it."""
        return self.edit(timeline, Edit(scene=scene, add=Add(text=text, clip=clip)))

    def move_scene(self, timeline: Timeline | PathLike, scene: int, to: int) -> Timeline:
        return self.edit(timeline, Edit(scene=scene, move_to=to))

    def delete_scene(self, timeline: Timeline | PathLike, scene: int) -> Timeline:
        return self.edit(timeline, Edit(scene=scene, delete=True))
