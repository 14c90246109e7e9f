"""Telling the user what became of their edits."""

from collections.abc import Callable, Sequence

from plotreel.runtime import tasks

from .carry import Carried, Merged

MOST_LISTED = 12


def _scenes(merged: Merged, wanted: Callable[[Carried], object]) -> str:
    numbers = [str(number) for number, carried in enumerate(merged.scenes, 1) if wanted(carried)]
    if len(numbers) > MOST_LISTED:
        return f"{len(numbers)} scenes"
    noun = "scene" if len(numbers) == 1 else "scenes"
    return f"{noun} {', '.join(numbers)}" if numbers else ""


def report_edits(merged: Merged, settings: Sequence[str]) -> None:
    kinds = {
        "the shots of {}": _scenes(merged, lambda carried: carried.has_users_pictures and carried.chosen),
        "the words of {}": _scenes(merged, lambda carried: carried.has_users_words),
        "the place of {}": _scenes(merged, lambda carried: carried.was_moved),
        "added {}": _scenes(merged, lambda carried: not carried.chosen),
        "{} deleted": str(merged.deleted or ""),
        "{}": ", ".join(settings),
    }
    kept = [form.format(which) for form, which in kinds.items() if which]
    what = f"your edits ({'; '.join(kept)})" if kept else "the earlier cut where the lines are the same"
    tasks.notify(f"Kept {what}. --fresh starts over.")
    for number, carried in enumerate(merged.scenes, 1):
        for clash in carried.clashes:
            tasks.notify(f"Scene {number}: {clash}.")
    for scene in merged.lost:
        tasks.notify(f'The line "{scene.script_text}" has left the script, and your edit to it has gone with it.')
