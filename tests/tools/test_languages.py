"""Every language says everything, with the same blanks to fill."""

import ast
import json
import re
from pathlib import Path

import pytest

INTEGRATION = Path(__file__).parents[2] / "custom_components/earshot"
LANGUAGES = ["de", "es", "fr", "ja", "ru", "zh-Hans"]


def phrases():
    for path in INTEGRATION.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_phrase = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Phrase"
            if is_phrase and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value
    for path in [*INTEGRATION.rglob("*.js"), *INTEGRATION.rglob("*.html")]:
        yield from re.findall(r'\bt\(\s*"([^"]+)"', path.read_text())


def blanks(words, path=()):
    if isinstance(words, str):
        return {path: set(re.findall(r"\{(.*?)\}", words))}
    return {k: v for key, each in words.items() for k, v in blanks(each, (*path, key)).items()}


def read(name):
    return json.loads((INTEGRATION / name).read_text())


@pytest.mark.parametrize("language", LANGUAGES)
def test_what_earshot_says_is_translated(language):
    english = {text: text for text in phrases()}
    assert blanks(read(f"core/languages/{language}.json")) == blanks(english)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_forms_and_entities_are_translated(language):
    assert blanks(read(f"translations/{language}.json")) == blanks(read("translations/en.json"))
