from helpers import colour, slideshow
from plotreel.services.retrieval.index.shots import rough_samples, samples

from plotreel.media.probing import probe


def test_no_sample_straddles_a_cut_or_is_black(tmp_path):
    video = slideshow(tmp_path / "a.mp4", ("coffee.png", 2.2), ("chelsea.png", 1.56), ("black", 2), ("rocket.jpg", 20))
    found = list(samples(probe(video), 224))
    shots = [(0, 2.2), (2.2, 3.76), *[(5.76, 25.76)] * 3]
    assert len(found) == len(shots)
    for sample, (start, end) in zip(found, shots, strict=True):
        assert start - 0.001 <= sample.shot.start <= sample.start < sample.end <= sample.shot.end <= end + 0.001
        assert sample.shot.end - sample.shot.start > end - start - 0.6


def test_a_blank_video_has_no_samples(tmp_path):
    media = probe(colour(tmp_path / "a.mp4", "blue"))
    assert list(samples(media, 224)) == list(rough_samples(media, 224)) == []


def test_a_rough_pass_takes_a_keyframe_a_minute(tmp_path):
    video = slideshow(tmp_path / "a.mp4", ("clock_motion.png", 125), options="-g 50 -preset ultrafast")
    assert [round(sample.start) for sample in rough_samples(probe(video), 224)] == [0, 60, 120]
