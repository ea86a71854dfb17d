"""The Hypothesis settings and the detection models that the properties run with.

`EARSHOT_PROPERTY_EXAMPLES` sets the number of examples for each test, and enables shrinking.
"""

import os

import pytest
from hypothesis import HealthCheck, Phase, settings

from earshot_core.detection.model import DetectionModel
from model_tools.simulation.model_file import shifted

# Tests take a model's name, because a failing example prints every argument in full.
SHIPPED_MODEL = "shipped"
RULES_ONLY_MODEL = "rules_only"
"""Its classifier never fires, so every alert comes from a safety rule."""
MODELS = {
    RULES_ONLY_MODEL: shifted(DetectionModel.load(), 1000),
    SHIPPED_MODEL: DetectionModel.load(),
}

with_each_model = pytest.mark.parametrize("model_name", list(MODELS))


def configure_property(example_count):
    """Return a settings decorator for a deterministic run of `example_count` examples."""
    override = os.environ.get("EARSHOT_PROPERTY_EXAMPLES")
    return settings(
        max_examples=int(override or example_count),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.explicit, Phase.generate, *([Phase.shrink] if override else [])],
        report_multiple_bugs=False,
        suppress_health_check=[HealthCheck.too_slow],
    )
