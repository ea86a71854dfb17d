"""Add a correction to a model's file, and leave all else in it as it was."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx.helper import make_node
from onnx.numpy_helper import from_array

from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import EMBEDDING, METADATA_KEY, TRANSLATIONS, SoundModel

from ..model.export import save_model
from .correction import Correction


def check_graftable(path: Path) -> None:
    graph = onnx.load_model_from_string(path.read_bytes()).graph
    if graph.output[-1].name != EMBEDDING or _last(graph).op_type != "Sigmoid":
        raise EarshotError(f"{path} is not a network that `scripts/train model` made.")


def graft(start: Path, correction: Correction, version: str, path: Path) -> None:
    earlier, model = SoundModel(start), onnx.load_model_from_string(start.read_bytes())
    graph, last = model.graph, _last(model.graph)
    weights = {key: each.numpy() for key, each in correction.state_dict().items()}
    untouched = len(earlier.outputs) - len(earlier.labels)  # the score that tells a fire alarm
    votes = np.pad(weights["votes.weight"], ((0, untouched), (0, 0)))
    arrays = {
        "units": weights["units.weight"][..., None, None],
        "units_bias": weights["units.bias"],
        "votes": votes[..., None, None],
        "votes_bias": np.zeros(len(votes), np.float32),
    }

    def own(*names: str) -> list[str]:
        """A model may be adapted again, and no name may stand twice."""
        return [f"after_{earlier.checksum[:8]}.{name}" for name in names]

    graph.initializer.extend(map(from_array, arrays.values(), own(*arrays)))
    nodes = [
        make_node("Conv", [EMBEDDING, *own("units", "units_bias")], own("likeness")),
        make_node("Relu", own("likeness"), own("active")),
        make_node("Conv", own("active", "votes", "votes_bias"), own("change")),
        make_node("Add", [*last.input, *own("change")], own("logits")),
        make_node("Sigmoid", own("logits"), list(last.output)),
    ]
    graph.node.remove(last)
    graph.node.extend(nodes)
    about = json.loads(next(p.value for p in model.metadata_props if p.key == METADATA_KEY))
    # The embeddings are the same, so a room's lessons carry over as they are.
    same = {earlier.checksum: np.eye(earlier.embedding_size, dtype=int).tolist()}
    about |= {"version": version, TRANSLATIONS: about.get(TRANSLATIONS, {}) | same}
    save_model(model, about, path)


def _last(graph: onnx.GraphProto) -> onnx.NodeProto:
    """The node that gives the scores."""
    node: onnx.NodeProto = next(each for each in graph.node if graph.output[0].name in each.output)
    return node
