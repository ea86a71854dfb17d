import shutil

import pytest


@pytest.fixture
def files(tmp_path, reference_scores):
    shutil.copytree(reference_scores, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for folder in tmp_path, tmp_path / "scores":
        folder.chmod(0o700)
    return tmp_path


def score(earshot, folder, *options, fails=False):
    tables = "--truth", folder / "ground_truth.tsv", "--durations", folder / "audio_durations.tsv"
    return earshot("score", folder / "scores", *tables, *options, fails=fails)


def test_it_gives_the_published_values_and_plots_them(earshot, files):
    (line,) = score(earshot, files, "--plot", files / "roc.svg")
    figures = [round(line[name], 6) for name in ("psds1", "psds2", "mpauc")]
    assert figures == [0.269743, 0.581055, 0.792865]
    assert sum(each["mpauc"] for each in line["classes"].values()) / 10 == pytest.approx(0.792865)
    assert "PSDS1 0.270" in (files / "roc.svg").read_text()


def test_tables_from_a_spreadsheet_give_the_same(earshot, files):
    clean = score(earshot, files)
    for path in files.rglob("*.tsv"):
        header, *rows = path.read_text().replace("\t", ";").splitlines()
        rows = [row.replace(".", ",").replace(",wav", ".wav") for row in reversed(rows)]
        rows += rows[:1] if path.name == "ground_truth.tsv" else []
        path.write_text("\r\n".join(["\ufeffMy results", header, ";;", *rows, ""]))
    assert score(earshot, files) == clean


def test_one_class_can_be_scored_alone(earshot, tmp_path):
    (tmp_path / "scores").mkdir()
    (tmp_path / "scores/a.b.tsv").write_text("onset,offset,mean,Dog\n0,1,0,0\n1,2,1,0\n2,3,0,0")
    (tmp_path / "ground_truth.tsv").write_text(
        "filename,onset,offset,event_label\na.b.wav,1,2,MEAN"
    )
    (tmp_path / "audio_durations.tsv").write_text("filename,duration\na.b.wav,3")
    (line,) = score(earshot, tmp_path)
    assert (line["psds1"], line["psds2"], line["mpauc"], line["left_out"]) == (1, 1, 1, ["Dog"])


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("ground_truth.tsv", "Dishes", "Plates", "the class plates, but the scores do not"),
        ("ground_truth.tsv", "3.448", "3.4.8", "line 3: onset is '3.4.8'"),
        ("ground_truth.tsv", "_d59k0a0", "other", "has no row for _d59k0a0"),
        ("audio_durations.tsv", "10.0", "1.0", "says lasts 1.0 s"),
        ("scores/_d59k0a0.tsv", "\n0.064\t", "\n0.07\t", "line 3: a frame must"),
        ("scores/_d59k0a0.tsv", "Cat", "Lion", "only one has the class cat"),
    ],
)
def test_a_fault_is_named(earshot, files, name, old, new, message):
    (files / name).write_text((files / name).read_text().replace(old, new))
    assert message in score(earshot, files, fails=True)
