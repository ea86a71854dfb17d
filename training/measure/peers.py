"""YAMNet as a detector of Earshot's sounds: by its own classes, or through a trained head."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from earshot_core.common.audio import Floats
from earshot_core.common.sounds import NAMED, Sound
from model_tools.evaluation import Condition, PeakScorer, play, read_clips, truth
from model_tools.scenes.acoustics import floats
from model_tools.scenes.clips import TRAINABLE, load_sounds

from ..encoders import Yamnet
from .frigate import QUIETEST_RMS, WINDOW, Frigate

# It has no class for a shower, a fall or the word "help", so those get the nearest.
_ITS_NAMES = {
    Sound.SHOWER: "Bathtub (filling or washing)|Rain|Water",
    Sound.TAP: "Water tap, faucet|Sink (filling or washing)",
    Sound.TOILET_FLUSH: "Toilet flush",
    Sound.SPLASH: "Splash, splatter|Pour",
    Sound.DRIP: "Drip",
    Sound.TOOTH_BRUSHING: "Toothbrush",
    Sound.DRYER_OR_SHAVER: "Hair dryer|Electric shaver, electric razor",
    Sound.MACHINE: "Mechanical fan|Air conditioning|Vacuum cleaner",
    Sound.FOOTSTEPS: "Walk, footsteps",
    Sound.DOOR: "Door|Slam|Creak|Drawer open or close",
    Sound.KNOCK: "Knock",
    Sound.HANDLING: "Dishes, pots, and pans|Cutlery, silverware|Keys jangling",
    Sound.SPEECH: "Speech",
    Sound.HELP: "Shout|Yell",
    Sound.DISTRESS: "Screaming|Crying, sobbing|Wail, moan|Groan",
    Sound.COUGH: "Cough|Sneeze|Throat clearing",
    Sound.BREATHING: "Breathing|Pant|Snoring",
    Sound.FALL: "Thump, thud",
    Sound.GLASS_BREAK: "Shatter|Glass",
    Sound.ALARM: "Alarm|Alarm clock|Smoke detector, smoke alarm|Fire alarm",
    Sound.MUSIC: "Music",
}
_HEAD_STEPS = 2000


def by_its_classes(tflite: Path, *, gated: bool) -> PeakScorer:
    """If `gated`, quiet windows are skipped, as in Frigate."""
    listen = Frigate(str(tflite))
    with ZipFile(tflite) as attachments:
        names = attachments.read("yamnet_label_list.txt").decode().splitlines()
    columns = [[names.index(name) for name in _ITS_NAMES[sound].split("|")] for sound in NAMED]

    def peaks(scene: Floats) -> Floats:
        windows = scene[: len(scene) - len(scene) % WINDOW].reshape(-1, WINDOW)  # the rest is pause
        heard = [listen(each) for each in windows if not gated or each.std() >= QUIETEST_RMS]
        highest = np.max([np.zeros(len(names), np.float32), *heard], 0)
        return floats([highest[each].max() for each in columns])

    return peaks


def with_a_head(tflite: Path, recordings: Path, seed: int) -> PeakScorer:
    """The head learns from the training clips, played as in the test. It hears a whole clip."""
    yamnet = Yamnet(tflite)

    def describe(scene: Floats) -> torch.Tensor:
        embeddings = yamnet(scene)
        return torch.from_numpy(np.sqrt(np.append(embeddings.mean(0), embeddings.max(0))))

    train = load_sounds(recordings, "train")
    audio = read_clips([clip for clip in train if clip.terms in TRAINABLE and not clip.unlabelled])
    inputs, rng = torch.empty(len(audio), 2048), np.random.default_rng(seed)
    clips = list(audio)
    for first, condition in enumerate((Condition.QUIET, Condition.FAN)):
        half = {clip: audio[clip] for clip in clips[first::2]}
        for index, scene in tqdm(
            play(half, condition, rng), "YAMNet's head", len(half), mininterval=5
        ):
            inputs[first + 2 * index] = describe(scene)
    present, absent = (torch.from_numpy(each).float() for each in truth(clips))
    mean, scale = inputs.mean(0), inputs.std()
    head = _train((inputs - mean) / scale, present, 4 * present + absent, seed)
    return lambda scene: floats(head((describe(scene) - mean) / scale).sigmoid().detach())


def _train(
    inputs: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor, seed: int
) -> nn.Module:
    torch.manual_seed(seed)
    hidden = nn.Dropout(0.3), nn.Linear(inputs.shape[1], 256), nn.ReLU(), nn.Dropout(0.3)
    head = nn.Sequential(*hidden, nn.Linear(256, len(NAMED)))
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    for step in range(_HEAD_STEPS):
        optimiser.param_groups[0]["lr"] = 1e-3 * (1 - step / _HEAD_STEPS)
        rows = torch.randint(len(inputs), (128,))
        loss = nn.BCEWithLogitsLoss(weights[rows])(head(inputs[rows]), targets[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return head.eval()
