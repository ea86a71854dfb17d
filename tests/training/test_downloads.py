"""YAMNet and the public sets, as their makers publish them."""

import numpy as np
import pytest

from earshot_core.common.errors import EarshotError
from model_tools.scenes.clips import load_sounds
from tests.clips import clips
from training.encoders import Yamnet, load_encoder


def test_googles_own_yamnet_gives_what_the_converted_one_does(yamnet, recordings):
    audio = np.concatenate(clips(recordings, ["cough", "tap", "speech"]))
    ours, theirs = (
        load_encoder(str(yamnet.with_name("yamnet.tflite")))(audio),
        Yamnet(yamnet)(audio),
    )
    assert np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs)


def test_another_file_is_no_yamnet(tmp_path):
    (path := tmp_path / "1.tflite").write_text("<html>Please sign in</html>")
    with pytest.raises(EarshotError, match="is not a YAMNet"):
        load_encoder(str(path))


TABLES = {
    "esc50/meta/esc50.csv": "filename,fold,target,category,esc10,src_file,take\n"
    "1-7-A-18.wav,1,18,toilet_flush,False,7,A\n1-8-A-10.wav,1,10,rain,True,8,A",
    "urbansound8k/metadata/UrbanSound8K.csv": "slice_file_name,fsID,start,end,salience,fold,"
    "classID,class\n9-9-0-0.wav,9,0,4,1,5,9,street_music",
    "kitchen20/kitchen20.csv": ",category,fold,orig_idx,path,take,target,usr_id\n"
    "0,water-flowing,0,0,audio/0-7-A-1.wav,A,1,7",
}
FILES = {
    "esc50/audio/1-7-A-18.wav": ("toilet_flush", "freesound-7"),
    "esc50/audio/1-8-A-10.wav": (None, "freesound-8"),
    "urbansound8k/audio/fold5/9-9-0-0.wav": ("music", "freesound-9"),
    "kitchen20/audio/0-7-A-1.wav": ("tap", "freesound-7"),
    "safe/01-020-02-073-01.wav": ("fall", "safe-02"),
    "safe/01-021-00-074-02.wav": (None, "safe-00"),
    "ravdess/Actor_12/03-01-06-01-02-01-12.wav": ("speech", "actor-12"),
    "librispeech/dev-clean/84/121123/84-121123-0000.flac": ("speech", "reader-84"),
    "noise_of_life/HairDryer/dryer-001.wav": ("dryer_or_shaver", "noise-of-life-HairDryer"),
    "urosound/user1/a.wav": ("splash", "urosound-user1"),
    f"donateacry/hungry/{'a' * 36}-1430703937-1.0-f-48-hu.wav": (None, f"cry-{'a' * 36}"),
}


def test_unpacked_sets_become_a_folder_of_recordings(train, tmp_path):
    for name, text in (dict.fromkeys(FILES, "") | TABLES).items():
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    sets = [f"--sets.{each.name}={each}" for each in sorted(tmp_path.iterdir())]
    command = "gather", "--folder", tmp_path / "all"
    assert "none of: shower, drip" in train(*command, *sets)
    listed = load_sounds(tmp_path / "all", None)
    assert {str(c.path.relative_to(tmp_path)): (c.label, c.group) for c in listed} == FILES
    assert "is already there" in train(*command, *sets, fails=True)
    assert "laid out as" in train(*command, "--sets.esc50", tmp_path / "safe", fails=True)
    assert "one or more of esc50" in train(*command, "--sets.esc10", tmp_path, fails=True)
