from dataclasses import replace

import numpy as np
import pytest
import torch

from earshot_core.common.errors import EarshotError
from model_tools.scenes.clips import load_clips
from training.detector.data import load_data
from training.detector.recipe import Recipe, Shape, Table
from training.detector.sources import deal, sources
from training.encoders import load_encoder

TABLES = {
    "strong": "filename\tonset\toffset\tevent_label\n"
    "Ya_0.000_10.000.wav\t0.64\t1.28\tRunning water\n"
    "Ya_10.000_20.000.wav\t0\t1\tDog\n"
    "Yb_0.000_10.000.wav\t\t\t\n",
    "weak": "filename\tevent_labels\nweak.wav\tDog,Running_water\n",
    "unlabelled": "filename\nany.wav\n",
    "maestro": "filename\tonset\toffset\tevent_label\tconfidence\n"
    "long.wav\t1\t2\tcar\t0.25\nlong.wav\t2\t3\tcar\t0.75\n",
}


@pytest.fixture
def recipe(tmp_path, write_wav):
    rng, tables = np.random.default_rng(0), []
    for layout, text in TABLES.items():
        (tsv := tmp_path / f"{layout}.tsv").write_text(text)
        for name in {line.split("\t")[0] for line in text.splitlines()[1:]}:
            write_wav(tmp_path / name, rng.normal(0, 0.1, 64_000 if "long" in name else 32_050))
        tables.append(Table(layout, tsv, tmp_path))
    write_wav(tmp_path / "unseen.wav", rng.normal(0, 0.1, 96_000))
    (tsv := tmp_path / "test.tsv").write_text(
        f"{TABLES['strong'].splitlines()[0]}\nunseen.wav\t0\t1\tDog"
    )
    tables.append(Table("strong", tsv, tmp_path, test=True))
    return Recipe(tables=tables, shape=Shape(seconds=2), cache=tmp_path / "cache")


def test_dcase_and_maestro_tables_become_targets_and_masks(recipe):
    data = load_data(recipe)
    assert data.classes == ["car", "dog", "running_water"]
    desed, maestro = data.train["strong"].parts
    assert np.flatnonzero(desed["frames"][0, :, 2]).tolist() == list(range(10, 20))
    assert not desed["frames"][2].any()
    assert desed["known"].tolist() == [[0, 1, 1]] * 3
    assert maestro["known"].tolist() == [[1, 0, 0]] * 2
    assert maestro["frames"][:, [5, 25], 0].tolist() == [[0, 0.25], [0.75, 0]]
    ((weak,),), ((unlabelled,),) = data.train["weak"].parts, data.train["unlabelled"].parts
    assert (weak["clips"].tolist(), weak["frames"].any()) == ([0, 1, 1], False)
    assert not unlabelled["known"].any()


def test_a_changed_table_is_prepared_again(recipe):
    before = load_data(recipe).train["weak"].parts[0]["clips"].tolist()
    recipe.tables[1].tsv.write_text('Title\nFilename;Event labels\n\nweak.wav;"DOG"\n')
    assert (before, load_data(recipe).train["weak"].parts[0]["clips"].tolist()) == (
        [[0, 1, 1]],
        [[0, 1, 0]],
    )


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("strong.tsv", TABLES["strong"] + "any.wav\t2\t1\tDog", r"strong.tsv, line 5: an event"),
        ("strong.tsv", TABLES["strong"] + "any.wav\tsoon\t1\tDog", "line 5: onset is 'soon'"),
        ("strong.tsv", TABLES["strong"] + "any.wav\t7\t8\tDog", "any.wav is over before"),
        ("maestro.tsv", TABLES["maestro"].replace("0.75", "75"), "line 3: confidence is 75"),
        ("unlabelled.tsv", "filename\ngone.wav", "lacks: gone.wav"),
        ("weak.tsv", "filename\tevent_labels\nlong.wav\tDog", "long.wav is longer than a clip"),
        ("weak.tsv", "filename,event_labels\nweak.wav,Dog,Cat", "line 2: the row has more cells"),
        ("unlabelled.tsv", "filename\nunseen.wav", "unseen is in both a test and a training"),
        ("any.wav", "not a sound", "any.wav: It is not audio"),
    ],
)
def test_a_bad_row_or_file_is_named(recipe, file, text, message):
    (recipe.cache.parent / file).write_text(text)
    with pytest.raises(EarshotError, match=message):
        load_data(recipe)


def test_without_a_test_set_whole_groups_are_held_out(recipe):
    found = sources(replace(recipe, tables=recipe.tables[:1]))
    videos = {s.kind: {each.name.split("/")[-1][:2] for each in s.read([])} for s in found}
    assert sorted([*videos["strong"], *videos["test"]]) == ["Ya", "Yb"]


def test_hidden_labels_are_hidden_by_group(recordings):
    clips = [clip for clip in load_clips(recordings, "train") if not clip.unlabelled]
    pools = deal(clips, {"strong": 2, "weak": 1, "unlabelled": 3})
    groups = [{clip.group for clip in pool} for pool in pools.values()]
    assert sum(map(len, groups)) == len({clip.group for clip in clips})
    assert len(groups[2]) / len(groups[1]) == pytest.approx(3, rel=0.1)
    assert all({"fall", "help", "footsteps"} <= {c.label for c in pool} for pool in pools.values())


def test_beats_runs_from_a_checkpoint_in_microsofts_layout(recipe, tmp_path):
    from speechbrain.lobes.models import beats  # noqa: PLC0415

    sizes = {"embed_dim": 8, "encoder_embed_dim": 16, "encoder_ffn_embed_dim": 16}
    config = sizes | {"encoder_layers": 1, "encoder_attention_heads": 2, "conv_pos_groups": 2}
    with pytest.MonkeyPatch.context() as patch:  # its only other way to take a size
        patch.setattr(beats, "BEATsConfig", lambda _, real=beats.BEATsConfig: real(config))
        torch.save({"cfg": config, "model": beats.BEATs().state_dict()}, tmp_path / "beats.pt")
    data = load_data(replace(recipe, encoder=str(tmp_path / "beats.pt")))
    embeddings = data.test.parts[0]["embeddings"]
    assert embeddings.shape == (3, 12, 16)
    assert np.isfinite(embeddings).all()
    assert not np.allclose(embeddings[0], embeddings[1])


def test_yamnets_embeddings_line_up_with_the_sound(yamnet):
    audio = np.zeros(76_800, np.float32)
    audio[34_000:35_000] = np.sin(np.arange(1000))
    embeddings = load_encoder(str(yamnet))(audio)
    assert np.flatnonzero((embeddings != embeddings[0]).any(1)).tolist() == [3, 4, 5]


@pytest.mark.parametrize(("name", "message"), [("a.onnx", "not a YAMNet"), ("a.pt", "not a BEATs")])
def test_a_wrong_encoder_is_named(tmp_path, name, message):
    (tmp_path / name).write_text("something else")
    with pytest.raises(EarshotError, match=f"{name} is {message}"):
        load_encoder(str(tmp_path / name))
