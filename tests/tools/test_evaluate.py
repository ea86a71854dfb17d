"""From a user's own folder to its figures."""

import shutil

import av
import numpy as np
import pytest

from earshot_core.common.sounds import Sound
from model_tools.cli import main
from model_tools.scenes import visit
from model_tools.scenes.clips import write_wav

FILES = {
    "Toilet flush/1.wav": Sound.TOILET_FLUSH,
    "Toilet flush/2.wav": Sound.TOILET_FLUSH,
    "Toilet flush/really a beeper.wav": Sound.ALARM,
    "smoke_alarm/1.wav": Sound.ALARM,
    "other/silence.wav": None,
}
MAP = "--map", "Smoke alarm=alarm"


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(3)
    for name, sound in FILES.items():
        (path := tmp_path / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        parts = visit.synthesised([sound], rng) if sound else [np.zeros(16000)]
        write_wav(path, visit.in_a_bathroom(parts, rng))
    return tmp_path / "own"


def counts(lines):
    return {each["label"]: (each["hits"], each["misses"]) for each in lines}


def test_every_file_is_scored_by_what_detect_hears(earshot, folder):
    *lines, overall = earshot("evaluate", folder, *MAP, "--overall")
    assert counts(lines) == {"toilet_flush": (2, 1), "alarm": (1, 0)}
    beeper = folder / "Toilet flush/really a beeper.wav"
    beeps = [line for line in earshot("detect", beeper) if line["label"] == "alarm"]
    assert lines[1]["false_triggers"] == len(beeps) > 0
    hours = sum(path.stat().st_size - 44 for path in folder.rglob("*.wav")) / 32000 / 3600
    assert lines[1]["false_an_hour"] == round(len(beeps) / hours, 1)
    assert overall["files"] == len(FILES)
    assert [each["file"] for each in overall["wrong"] if each["missed"]] == [str(beeper)]


def test_a_table_of_file_and_label_gives_the_same(earshot, folder):
    by_folders = earshot("evaluate", folder, *MAP)
    rows = [f"{name.split('/')[0].upper()}\t" + name.replace("/", "\\") for name in FILES]
    (table := folder / "My labels.txt").write_text("\n".join(["Label\tFile", *rows]), "utf-16")
    assert earshot("evaluate", folder, *MAP) == earshot("evaluate", table, *MAP) == by_folders


def test_a_file_may_have_two_labels(earshot, folder):
    (folder / "clips.csv").write_text("file,label\nsmoke_alarm/1.wav,alarm\nsmoke_alarm/1.wav,tap")
    for name in "Toilet flush", "other":
        shutil.rmtree(folder / name)
    lines = earshot("evaluate", folder)
    assert counts(lines) == {"tap": (0, 1), "alarm": (1, 0)}
    assert [each["false_triggers"] for each in lines] == [0, 0]


def test_people_are_told_what_was_scored_and_what_was_not(folder, capsys):
    shutil.move(folder / "smoke_alarm/1.wav", folder / "loose.wav")
    assert main(["evaluate", str(folder)]) == 0
    out, error = capsys.readouterr()
    assert "Scored 4 files, as recorded" in out
    assert "no file is labelled with: alarm" in out
    assert "really a beeper.wav" in out
    assert "left out 1 file(s) with no label" in error


def test_rooms_and_splits_are_options(earshot, folder):
    assert counts(earshot("evaluate", folder, *MAP, "--rooms"))["toilet_flush"] == (2, 1)
    (line,) = earshot("evaluate", folder, *MAP, "--split", "dev", "--fan")
    assert line["hits"] + line["misses"] == 1


def test_mistakes_are_named(earshot, folder):
    assert "--map smoke_alarm=" in earshot("evaluate", folder, fails=True)
    assert "LABEL=SOUND" in earshot("evaluate", folder, "--map", "smoke_alarm=bell", fails=True)
    assert "No such file" in earshot("evaluate", folder / "gone", fails=True)
    assert "no labelled recordings" in earshot("evaluate", folder / "other", fails=True)
    (folder / "other/notes.wav").write_text("not audio")
    assert "notes.wav: It is not audio" in earshot("evaluate", folder, *MAP, fails=True)


def test_detect_takes_many_files_and_writes_what_score_reads(earshot, folder, tmp_path):
    files = folder / "Toilet flush/2.wav", folder / "smoke_alarm/1.wav"
    lines = earshot("detect", *files, "--scores", tmp_path / "scores")
    assert lines == [e | {"file": str(path)} for path in files for e in earshot("detect", path)]
    truth = "filename,onset,offset,event_label\n2.wav,0,5,toilet_flush\n1.wav,0,3,alarm"
    (tmp_path / "truth.csv").write_text(truth)
    (line,) = earshot("score", tmp_path / "scores", "--truth", tmp_path / "truth.csv")
    assert line["mpauc"] > 0.5
    twins = folder / "Toilet flush/1.wav", files[1]
    assert "share one table" in earshot("detect", *twins, "--scores", tmp_path, fails=True)


def test_a_bad_file_does_not_keep_the_others_from_being_heard(folder, capsys):
    write_wav(empty := folder / "empty.wav", np.zeros(0))
    assert main(["detect", str(empty), str(folder / "smoke_alarm/1.wav")]) == 1
    out, error = capsys.readouterr()
    assert " alarm " in out
    assert "empty.wav: It holds no samples" in error


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "mp3"), ("ogg", "libopus"), ("mkv", "aac")],
)
def test_detect_says_when_a_file_is_cut_off(tmp_path, fall_scene, capsys, suffix, codec):
    frame = av.AudioFrame.from_ndarray(fall_scene[None, :128_000], "flt", "mono")
    frame.sample_rate, frame.pts = 16000, 0
    with av.open(str(path := tmp_path / f"a.{suffix}"), "w") as file:
        stream = file.add_stream(codec, 16000, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    assert (main(["detect", str(path)]), capsys.readouterr().err) == (0, "")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert main(["detect", str(path)]) == 0
    assert "is cut off" in capsys.readouterr().err
