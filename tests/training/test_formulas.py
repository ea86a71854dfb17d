"""Each formula against a small case worked by hand."""

from math import exp, log

import pytest
import torch
from torch import tensor

from training.detector import objectives
from training.detector.learner import mixup
from training.detector.network import Crnn
from training.detector.objectives import CONSISTENCY, Outputs
from training.detector.recipe import Shape
from training.mixstyle import MixStyle, WeightedMixStyle, restyle


def outputs(frames, clip):
    """One clip and one class."""
    return Outputs(tensor(frames)[None, :, None], tensor([[clip]]))


def loss(name, student, teacher, width=1):
    return pytest.approx(CONSISTENCY[name](student, teacher, [width]).item(), abs=1e-6)


def test_the_ramp():
    assert [objectives.ramp(t) for t in (0, 0.5, 1, 3)] == [exp(-5), exp(-1.25), 1, 1]


def test_each_class_has_its_own_median_filter():
    frames = tensor([0.0, 1, 0, 0, 1, 1, 0, 1])[None, :, None].repeat(1, 1, 2)
    filtered = objectives.median_filter(frames, [1, 3])[0].T.tolist()
    assert filtered == [[0, 1, 0, 0, 1, 1, 0, 1], [0, 0, 0, 0, 1, 1, 1, 1]]


def test_soft_labels_count_and_masked_classes_do_not():
    scores = tensor([[0.8, 0.99]], requires_grad=True)
    value = objectives.labelled(scores, tensor([[0.25, 0.0]]), tensor([[1.0, 0.0]]))
    value.backward()
    assert value.item() == pytest.approx(-0.25 * log(0.8) - 0.75 * log(0.2))
    assert scores.grad[0, 1] == 0


def test_mean_teacher():
    student, teacher = outputs([0.5, 0.2], 0.4), outputs([0.9, 0.2], 0.7)
    assert loss("mean_teacher", student, teacher) == 0.4**2 / 2 + 0.3**2


def test_confident_mean_teacher():
    student = outputs([0.6, 0.5, 0.4, 0.3, 0.2], 0.25)
    # The median fills the second frame, and drops the lone one at the third.
    teacher = outputs([0.9, 0.4, 0.7, 0.1, 0.1], 0.8)
    frames = -(0.9 * 0.8 * log(0.6) + 0.4 * 0.8 * log(0.5)) / 5
    assert loss("confident", student, teacher, 3) == frames - 0.8 * log(0.25)
    assert loss("confident", student, outputs([0.9] * 5, 0.5)) == 0


def test_two_thresholds():
    student, teacher = outputs([0.6, 0.5, 0.4, 0.2], 0.25), outputs([0.7, 0.5, 0.3, 0.1], 0.2)
    frames = -(0.7 * log(0.6) + 0.7 * log(0.6) + 0.9 * log(0.8)) / 4
    assert loss("two_thresholds", student, teacher) == frames - 0.8 * log(0.75)


def test_balancing_scales_the_larger_side_down():
    student = outputs([0.6, 0.5, 0.4, 0.2], 0.25)
    # Weights of 0.8 for, and 1.6 against. The one clip has nothing to be balanced with.
    mostly_absent = -(0.8 * log(0.6) + 0.35 * log(0.6) + 0.45 * log(0.8)) / 4
    assert loss("balanced", student, outputs([0.8, 0.5, 0.3, 0.1], 0.2)) == mostly_absent
    mostly_present = -(0.4 * log(0.6) + 0.4 * log(0.5) + 0.8 * log(0.8)) / 4
    assert loss("balanced", student, outputs([1.0, 1.0, 0.5, 0.2], 0.5)) == mostly_present


def test_two_thresholds_filters_frames_first():
    student, teacher = outputs([0.5, 0.5, 0.5], 0.5), outputs([0.1, 0.9, 0.1], 0.5)
    assert loss("two_thresholds", student, teacher, 3) == -0.9 * log(0.5)


# Two clips of two frames and two frequencies: means of 1 and 14, deviations of 1 and 4.
PAIR = tensor([[[0.0, 0], [2, 2]], [[10, 10], [18, 18]]])[:, None]


def test_mixstyle_mixes_means_and_deviations_over_time():
    mixed = restyle(PAIR, tensor([0.75, 0.0]), tensor([1, 0]))[:, 0, :, 0]
    torch.testing.assert_close(mixed, tensor([[4.25 - 1.75, 4.25 + 1.75], [0, 2]]))


def test_the_weights_decide_how_far_each_frequency_moves():
    mixed = restyle(PAIR, tensor([0.0, 0.0]), tensor([1, 0]), tensor([0.0, 0.5]))[0, 0]
    torch.testing.assert_close(mixed, tensor([[0.0, 5], [2, 10]]))


def test_the_weights_come_from_the_mean_over_time():
    layer = WeightedMixStyle(1, hidden=1)
    given = {"0.weight": [[[1.0, 0, -2]]], "0.bias": [0.0], "2.weight": [[[3.0]]], "2.bias": [-1.0]}
    layer.weigh.load_state_dict({name: tensor(value) for name, value in given.items()})
    expected = tensor([3 * 0.0 - 1, 3 * 1.0 - 1]).sigmoid()  # relu(-2), relu(1)
    torch.testing.assert_close(layer.strength(PAIR)[0, 0, 0], expected)


@pytest.mark.parametrize("layer", [MixStyle(), WeightedMixStyle(3)])
def test_mixing_is_for_half_of_training_and_keeps_the_scale(layer):
    torch.manual_seed(0)
    x = torch.randn(16, 3, 20, 8) + torch.randn(16, 3, 1, 8) + 5
    mixed = [layer.train()(x) for _ in range(200)]
    assert 80 < sum(each is not x for each in mixed) < 120
    assert torch.stack(mixed).mean().item() == pytest.approx(x.mean().item(), rel=0.01)
    assert layer.eval()(x) is x


def test_the_papers_network_has_its_shape_and_teaches_its_mixing_weights():
    torch.manual_seed(0)
    network = Crnn(Shape(), classes=27, embedding_size=768, mixing="weighted")
    mixers = [each for each in network.modules() if isinstance(each, WeightedMixStyle)]
    assert [each.weigh[0].in_channels for each in mixers] == [1, 16, 32]
    assert network.from_convolutions.in_features == 128
    frames, clips = network.eval()(torch.randn(1, 624, 128), torch.randn(1, 62, 768))
    assert (frames.shape, clips.shape) == ((1, 156, 27), (1, 27))
    assert ((frames.amin(1) <= clips) & (clips <= frames.amax(1))).all()
    for _ in range(8):
        network.train()(torch.randn(4, 16, 128), torch.randn(4, 2, 768))[0].sum().backward()
    assert all(each.weigh[0].weight.grad.abs().sum() > 0 for each in mixers)


def test_mixup_adds_power_and_keeps_only_what_both_clips_know():
    batch = {
        "log_mel": tensor([[1.0], [5.0], [9.0]]).log(),
        "clips": tensor([[1.0], [0.0], [1.0]]),
        "known": tensor([[1.0], [0.0], [1.0]]),
    }
    mixup(batch, slice(2), 0.75, tensor([1, 0]))
    assert batch["log_mel"].exp().flatten().tolist() == pytest.approx([2, 4, 9])
    assert batch["clips"].flatten().tolist() == [0.75, 0.25, 1]
    assert batch["known"].flatten().tolist() == [0, 0, 1]
