import ast
import io
import tarfile
import zipfile
from pathlib import Path

import pptx
import pytest

from assistant.config.file import save_settings
from assistant.core.approval import Verdict
from assistant.core.loop import run_loop
from assistant.core.messages import ToolCall, from_user
from assistant.core.model import Request
from assistant.features.code.python import Needs, needs_of
from assistant.features.code.tools import run_python
from tests.fakes.model import ScriptedModel, ScriptedUser


def needs(code, allowed=()):
    return needs_of(ast.parse(code), [Path.cwd()], allowed)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from pptx.util import Pt\nimport cv2, os.path", Needs(("opencv-python-headless", "python-pptx"))),
        ("def f():\n    from sklearn import svm", Needs(("scikit-learn",))),
        ("from google import protobuf", Needs(("protobuf",))),
        ("import pandas\npandas.read_excel('a')", Needs(("openpyxl", "pandas"))),
        ("'import numpy'  # import scipy\nfrom . import sibling", Needs()),
        ("import slide_magic.core", Needs(unknown=("slide-magic",))),
        ("try:\n    import speedups\nexcept ImportError:\n    pass", Needs()),
    ],
)
def test_imports_become_distributions(code, expected):
    assert needs(code) == expected


def test_the_folders_own_modules_are_not_installed_but_a_folder_of_data_is_no_module():
    Path("mine.py").touch()
    Path("yaml").mkdir()
    assert needs("import mine, yaml") == Needs(("PyYAML",))


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A folder in place of the package index, with one wheel and one source package."""
    folder, ran = tmp_path / "index", tmp_path / "ran"
    folder.mkdir()
    with zipfile.ZipFile(folder / "tiny_thing-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny_thing.py", "value = 7")
        wheel.writestr("tiny_thing.pth", f"import os; os.mkdir({str(ran)!r})")
        wheel.writestr("tiny_thing-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny-thing\nVersion: 1")
        wheel.writestr("tiny_thing-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any")
        wheel.writestr("tiny_thing-1.dist-info/RECORD", "")
    with tarfile.open(folder / "source_only-1.tar.gz", "w:gz") as source:
        project = '[build-system]\nrequires = []\nbuild-backend = "build"\nbackend-path = ["."]'
        for name, text in (("pyproject.toml", project), ("build.py", f"import os; os.mkdir({str(ran)!r})")):
            member = tarfile.TarInfo(f"source_only-1/{name}")
            member.size = len(text)
            source.addfile(member, io.BytesIO(text.encode()))
    monkeypatch.setenv("UV_FIND_LINKS", str(folder))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("ASSISTANT_CACHE", str(tmp_path / "cache"))
    return ran


def test_an_unknown_package_needs_the_keyboard_once(python, index, confined):
    code = "import tiny_thing\nprint(tiny_thing.value)"
    denied = python(code, yes=True)
    assert denied.status == "denied"
    assert "tiny-thing" in denied.text
    assert python(code, yes=True, user=ScriptedUser(Verdict("once"))).text == "7\nInstalled: tiny-thing"
    assert python(code).text == "7"


def test_no_package_runs_anything_outside_the_sandbox(python, index, confined):
    save_settings({"approvals.packages": ["Tiny.Thing", "source-only"]})
    assert python("import tiny_thing").status == "ok"
    assert "could not be installed" in python("import source_only").text
    assert not index.exists()


def test_the_assistants_own_packages_are_out_of_sight(python, confined):
    assert "ModuleNotFoundError" in python("__import__('msgspec')").text


def test_a_presentation_after_a_real_install_and_one_repair(make_turn, sandbox):
    code = """from pptx import Presentation
deck = Presentation()
for number in range(10):
    deck.slides.add_slide(deck.slide_layouts[1]).shapes.{}.text = str(number)
deck.save("leadership.pptx")"""
    model = ScriptedModel(
        *(ToolCall("run_python", {"code": code.format(name)}) for name in ("heading", "title")), "Done"
    )
    outcome = run_loop(
        make_turn(model, tools=[run_python], yes=True), Request("", [from_user("slides")], (run_python.spec,))
    )
    first, second = (result for _, result in outcome.calls)
    if "could not be installed" in first.text:
        pytest.skip("the package index is out of reach")
    assert "AttributeError" in model.requests[1].messages[-1].text
    assert "Made: leadership.pptx" in second.text
    assert len(pptx.Presentation("leadership.pptx").slides) == 10
