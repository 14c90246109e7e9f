"""The usual way to render: MoviePy 2, with hard cuts, captions and x264 veryfast. TIMELINE OUTPUT FONT"""

import json
import sys
import time
from pathlib import Path

from moviepy import CompositeVideoClip, TextClip, VideoFileClip, concatenate_videoclips

timeline = json.loads(Path(sys.argv[1]).read_text())
width, height = timeline["settings"]["width"], timeline["settings"]["height"]
scenes, began = [], time.monotonic()
for scene in timeline["scenes"]:
    clip = VideoFileClip(scene["clip"]["path"], audio=False, target_resolution=(width, height))
    clip = clip.subclipped(scene["clip"]["start_seconds"], scene["clip"]["end_seconds"])
    style = {"font_size": height // 19, "color": "white", "stroke_color": "black", "stroke_width": height // 240}
    text = TextClip(
        sys.argv[3],
        scene["text"],
        size=(int(width * 0.84), None),
        method="caption",
        duration=clip.duration,
        **style,
    )
    scenes.append(CompositeVideoClip([clip, text.with_position(("center", int(height * 0.82)))], use_bgclip=True))
film = concatenate_videoclips(scenes).with_mask(None)
film.write_videofile(sys.argv[2], fps=25, audio=False, preset="veryfast", ffmpeg_params=["-crf", "21"], logger=None)
print(json.dumps({"seconds": time.monotonic() - began}))
