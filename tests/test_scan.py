from plotreel.services.retrieval.index.scan import scan


def scanned(folder, files, language="en"):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("<tt >" if "dfxp" in name else "x")
    result = scan(folder, language)
    return {found.path.name: [file.name for file in found.sidecars] for found in result.found}, result.skipped


def test_sidecars_under_downloaders_names(tmp_path):
    stem = "Dr. No. 2 [a-b_C]"
    files = [
        stem + end
        for end in (".MP4", ".de.vtt", ".en-US.VTT", ".info.json", ".live_chat.json", ".chapters.vtt", ".webp")
    ]
    assert scanned(tmp_path, files)[0] == {files[0]: [files[2], files[1], files[3]]}
    assert scanned(tmp_path, files, "German")[0][files[0]][0] == files[1]


def test_captions_without_video_are_one_offline_source_each(tmp_path):
    files = ["a.de.srt", "a.eng.srt", "ep.one.srt", "ep.two.srt", "b.dfxp.xml", "C0001M01.XML", "x-chapters.en.vtt"]
    assert set(scanned(tmp_path, files)[0]) == {"a.eng.srt", "ep.one.srt", "ep.two.srt", "b.dfxp.xml"}


def test_card_and_drive_litter(tmp_path):
    files = ["PRIVATE/00001.MTS", "._a.mov", ".Trashes/a.mov", "$RECYCLE.BIN/a.mov", "a.R3D", "b.braw", "c.HEIC"]
    (tmp_path / "loop").symlink_to(tmp_path)
    found, skipped = scanned(tmp_path, files)
    assert set(found) == {"00001.MTS", "c.HEIC"}
    assert len(skipped) == 1 and "RAW" in skipped[0][1]


def test_names_match_in_either_unicode_form(tmp_path):
    files = ["Cafe\u0301.mp4", "Caf\u00e9.fr.srt", "Caf\u00e9.info.json"]
    assert scanned(tmp_path, files)[0] == {files[0]: files[1:]}


def test_other_programs_folders_are_named_and_left_out(tmp_path):
    files = ["a.mov", "Trip.fcpbundle/Day/Render/b.mov", "Photos Library.photoslibrary/c.jpeg", "CacheClip/d.mov"]
    found, skipped = scanned(tmp_path, files)
    assert set(found) == {"a.mov"} and len(skipped) == 3
    assert len(scan(tmp_path / "Trip.fcpbundle/Day", "en").found) == 1


def test_only_an_exports_own_files_are_passed_over(tmp_path):
    files = ["social_media/IMG_20260401.jpg", "film_media/cat_plotreel-0a1b2c3d.mov", f"film_narration/{'a' * 32}.wav"]
    assert set(scanned(tmp_path, files)[0]) == {"IMG_20260401.jpg"}
