"""The usual way to index video: PySceneDetect, then fp32 SigLIP on the middle of each shot. FOLDER QUERIES"""

import json
import sys
import time
from pathlib import Path

began = time.monotonic()

import cv2  # noqa: E402
import torch  # noqa: E402
from scenedetect import AdaptiveDetector, VideoOpenFailure, detect  # noqa: E402
from transformers import AutoModel, AutoProcessor  # noqa: E402

from plotreel.media.probing import VIDEO_SUFFIXES  # noqa: E402

NAME = "google/siglip-base-patch16-224"
model, processor = AutoModel.from_pretrained(NAME), AutoProcessor.from_pretrained(NAME)
torch.set_grad_enabled(False)
owners, vectors = [], []
for file in sorted(path for path in Path(sys.argv[1]).rglob("*") if path.suffix in VIDEO_SUFFIXES):
    try:
        shots = detect(str(file), AdaptiveDetector(), start_in_scene=True)
    except VideoOpenFailure:
        continue
    video, frames = cv2.VideoCapture(str(file)), []
    for start, end in shots:
        video.set(cv2.CAP_PROP_POS_FRAMES, (start.frame_num + end.frame_num) // 2)
        read, frame = video.read()
        if read:
            frames.append(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
    if frames:
        vectors.append(model.get_image_features(**processor(images=frames, return_tensors="pt")).pooler_output)
        owners += [file.name.partition(".")[0]] * len(frames)
seconds = time.monotonic() - began
labels = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()]
texts = processor(text=[label["text"] for label in labels], padding="max_length", return_tensors="pt")
best = (model.get_text_features(**texts).pooler_output @ torch.nn.functional.normalize(torch.cat(vectors)).T).argmax(1)
right = sum(owners[at] == label["video"] for label, at in zip(labels, best, strict=True))
print(json.dumps({"seconds": seconds, "r_at_1": right / len(labels), "frames": len(owners)}))
