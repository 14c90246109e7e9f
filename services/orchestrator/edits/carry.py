"""Carrying the user's edits into a film that is made again: a three-way merge of script, record and timeline."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from google.protobuf.message import Message

from plotreel.timeline.clips import clips_of
from plotreel.v1.timeline_pb2 import ChosenScene, Clip, RenderSettings, Scene, Timeline

from ..script.lines import Line
from .lines import merge_words, moved, pair_lines, same_words
from .origin import has_edited_pictures, ids_in, new_id

# What a script asks of a scene besides its words.
STAGING = [field.name for field in fields(Line) if field.name not in ("text", "written")]


@dataclass
class Carried:
    """One scene of the new film, and what is known of its past."""

    scene: Scene
    # Nothing, for a scene that the user added.
    chosen: ChosenScene | None
    is_new: bool = False
    # The user chose, cut or locked what it shows.
    has_users_pictures: bool = False
    has_users_words: bool = False
    was_moved: bool = False
    # Its line is not what its shots were fitted to.
    line_changed: bool = False
    clashes: list[str] = field(default_factory=list)


@dataclass
class Merged:
    # In the film's order.
    scenes: list[Carried]
    # In the script's order, with the scenes that the user deleted.
    chosen: list[ChosenScene]
    deleted: int = 0
    # Scenes that the user had edited, and whose lines have left the script.
    lost: list[Scene] = field(default_factory=list)


def _staging_of(line: Line) -> Scene:
    return Scene(**{name: getattr(line, name) for name in STAGING})


def _record_of(line: Line, scene_id: str) -> ChosenScene:
    chosen = ChosenScene(id=scene_id, script_text=line.script_text, text=line.text, direction=line.direction)
    chosen.staging.MergeFrom(_staging_of(line))
    return chosen


def _new(line: Line, taken: set[str]) -> Carried:
    scene = Scene(id=new_id(line.script_text, taken), script_text=line.script_text, text=line.text)
    scene.MergeFrom(_staging_of(line))
    return Carried(scene, _record_of(line, scene.id), is_new=True)


def afresh(lines: Sequence[Line]) -> Merged:
    taken: set[str] = set()
    scenes = [_new(line, taken) for line in lines]
    return Merged(scenes, [carried.chosen for carried in scenes if carried.chosen])


def _is_edited(scene: Scene, chosen: ChosenScene) -> bool:
    return scene.locked or scene.text != chosen.text or has_edited_pictures(scene, chosen)


def _carried(scene: Scene, old: ChosenScene, line: Line) -> Carried:
    chosen = _record_of(line, old.id)
    chosen.pictures.extend(old.pictures)
    carried = Carried(scene, chosen, has_users_pictures=scene.locked or has_edited_pictures(scene, old))
    if line.script_text == old.script_text:
        chosen.text = old.text
    else:
        users_text = old.script_text if scene.text == old.text else scene.text
        text, clashed = merge_words(old.script_text, users_text, line.text)
        if clashed:
            carried.clashes.append(f'the script\'s words replace your "{scene.text}"')
        carried.line_changed = text != scene.text
        scene.text, scene.script_text = text, line.script_text
        scene.ClearField("sources")
    _restage(carried, old, line)
    _resound(carried, old, line)
    carried.has_users_words = scene.text != chosen.text
    return carried


def _restage(carried: Carried, old: ChosenScene, line: Line) -> None:
    """What the script has changed wins. The rest stays as the user has it."""
    scene, before = carried.scene, (carried.scene.pause_seconds, carried.scene.card)
    for name in STAGING:
        if name != "sound" and getattr(line, name) != getattr(old.staging, name):
            setattr(scene, name, getattr(line, name))
    carried.line_changed |= scene.pause_seconds != before[0] or line.beat_seconds != old.staging.beat_seconds
    is_redirected = scene.direction != old.direction or scene.card != before[1]
    carried.is_new = is_redirected and not carried.has_users_pictures
    if is_redirected and carried.has_users_pictures:
        carried.clashes.append("its direction has changed, but your shot stays")
    assert carried.chosen
    carried.chosen.direction = scene.direction


def _heard_as(sound: Clip) -> tuple[str, float, float]:
    """Wherever its file is."""
    return sound.source.digest, sound.start_seconds, sound.end_seconds


def _resound(carried: Carried, old: ChosenScene, line: Line) -> None:
    """Another recording, or another part of it, replaces the scene's sound. Otherwise the user's trim stands."""
    scene, sound = carried.scene, line.sound or Clip()
    if _heard_as(sound) == _heard_as(old.staging.sound) and scene.HasField("sound") == bool(line.sound):
        if line.sound:
            scene.sound.path = scene.sound.source.path = sound.path
        if line.sound and scene.text == sound.text:
            # A script may have given it another spelling.
            scene.sound.text = sound.text
            scene.sound.ClearField("words")
            scene.sound.words.extend(sound.words)
        return
    assert carried.chosen
    if scene.text == carried.chosen.text:
        scene.text = carried.chosen.text = line.text
    scene.ClearField("sound")
    scene.MergeFrom(Scene(sound=line.sound))
    carried.line_changed = True
    carried.is_new |= (scene.quote or old.staging.quote) and not carried.has_users_pictures


def merge(earlier: Timeline, script: Sequence[Line]) -> Merged | None:
    """Nothing, unless the script shares most of its lines with the earlier one."""
    lines = [line.script_text for line in script]
    scenes = {scene.id: scene for scene in earlier.scenes}
    recorded = {chosen.id: chosen for chosen in earlier.origin.scenes}
    added = [scene for scene in earlier.scenes if scene.id not in recorded]
    # The user may since have put in the script a scene that they added.
    known = [*recorded.values(), *(ChosenScene(id=s.id, script_text=s.text, text=s.text) for s in added)]
    pairs = pair_lines([(old.script_text, scenes.get(old.id, old).text) for old in known], lines)
    # Only the very same line stands for a scene that the user added.
    pairs = {at: old for at, old in pairs.items() if old < len(recorded) or same_words(known[old].text, lines[at])}
    keeps_most_lines = 2 * len(pairs) > (len(recorded) or len(known))
    # Scenes may be gathered from a library before there is a script.
    is_gathered = not recorded and bool(earlier.library)
    if 2 * len(pairs) < len(lines) and not (keeps_most_lines or is_gathered):
        return None

    merged, taken, by_id = Merged([], []), ids_in(earlier), {}
    for at, line in enumerate(script):
        old = known[pairs[at]] if at in pairs else None
        if old is None:
            carried = _new(line, taken)
        elif old.id in scenes:
            carried = _carried(scenes[old.id], old, line)
        elif same_words(old.script_text, line.script_text):
            merged.chosen.append(_record_of(line, old.id))
            merged.deleted += 1
            continue
        else:
            carried = _new(line, taken)
            carried.clashes.append(f'you deleted "{old.script_text}", but the script has changed it, so it is back')
        assert carried.chosen
        merged.chosen.append(carried.chosen)
        by_id[carried.scene.id] = carried
    scripted = list(by_id)
    for scene in added:
        by_id.setdefault(scene.id, Carried(scene, None, has_users_pictures=bool(clips_of(scene)) or not scene.weak))
    merged.scenes = _in_order(by_id, scripted, list(recorded), list(scenes))
    merged.lost = [s for s in earlier.scenes if s.id not in by_id and _is_edited(s, recorded[s.id])]
    return merged


def _in_order(by_id: dict[str, Carried], scripted: list[str], recorded: list[str], edited: list[str]) -> list[Carried]:
    """The script's order, with each scene that the user moved or added after the one that they put it after."""
    in_script = set(scripted)
    by_user = moved(recorded, edited) & in_script
    if by_user and not moved(edited, scripted):
        # The script has been put in the user's order.
        by_user = set()
    by_both = by_user & moved(recorded, scripted)
    for scene_id in by_both:
        by_id[scene_id].clashes.append("the script's place for it replaces yours")
    placed = (by_user - by_both) | (by_id.keys() - in_script)
    followers: dict[str, list[str]] = {}
    anchor = ""
    for scene_id in edited:
        if scene_id in placed:
            followers.setdefault(anchor, []).append(scene_id)
            by_id[scene_id].was_moved = scene_id in in_script
        elif scene_id in in_script:
            anchor = scene_id
    order = followers.get("", [])
    for scene_id in scripted:
        if scene_id not in placed:
            order += [scene_id, *followers.get(scene_id, [])]
    return [by_id[scene_id] for scene_id in order]


def keep_scenes(merged: Merged, kept: Sequence[Scene]) -> None:
    """Each takes the place of the scene that has its line."""
    spare = list(kept)
    for carried in merged.scenes:
        scene = next((s for s in spare if carried.scene.script_text in (s.script_text, s.text)), None)
        if scene:
            spare.remove(scene)
            own_id, carried.scene = carried.scene.id, scene
            scene.id = own_id
            carried.is_new, carried.line_changed, carried.has_users_pictures = False, False, True
            carried.has_users_words = scene.text != scene.script_text


def _field(message: Message, name: str) -> object:
    has_presence = message.DESCRIPTOR.fields_by_name[name].has_presence
    return None if has_presence and not message.HasField(name) else getattr(message, name)


def edited_settings(earlier: Timeline, asked: RenderSettings) -> list[str]:
    """The names of those that the user changed in the timeline, unless the request now asks for something new."""
    if not earlier.origin.HasField("settings"):
        return []
    chosen, unset, names = earlier.origin.settings, RenderSettings(), []
    for name in RenderSettings.DESCRIPTOR.fields_by_name:
        asks_anew = _field(asked, name) not in (_field(unset, name), _field(earlier.origin.asked, name))
        if _field(earlier.settings, name) != _field(chosen, name) and not asks_anew:
            names.append(name)
    return names
