import re
import subprocess
import sys

import pytest
from toy import toy_pairs

from snakemt import Translator, UserError
from snakemt.export.converting import convert
from snakemt.export.stage import export_model

SOURCES, TARGETS = map(list, zip(*toy_pairs(40), strict=True))


def python(code, folder):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_unquantised_it_computes_what_the_model_does(trained, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)  # for fp32
    convert(trained, tmp_path, "float32")
    ours, theirs = Translator(trained, gpu=False), Translator(tmp_path)
    assert ours.translate(SOURCES) == theirs.translate(SOURCES)
    scores = ([s.log_probability for s in t.score(SOURCES, TARGETS[::-1])] for t in (ours, theirs))
    assert next(scores) == pytest.approx(next(scores), abs=0.01)


@pytest.mark.parametrize(
    "keys", [{}, {"directions": ["en>de", "de>en"]}, {"vocab": {"target": {"size": 350}}}], ids=str
)
def test_the_cards_five_lines_work_with_stock_libraries(workspace, caplog, keys):
    workspace.model |= keys
    workspace.train["steps"] = 350
    workspace.trained()
    workspace.report()
    export_model(workspace.results, "main")
    folder = workspace.results.export("main")
    card = (folder / "README.md").read_text("utf-8")
    code = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    assert code.count("\n") == 5 and "snakemt" not in code and "| toy | en>de |" in card
    expected = Translator(folder).translate(SOURCES[:1], to="de")
    assert [python(re.sub(r'encode\(".*?"', f"encode({SOURCES[0]!r}", code), folder)] == expected
    assert abs(float(re.search(r"a difference of (\S+)\.", caplog.text)[1])) < 5


def test_an_export_translates_without_torch(trained, tmp_path):
    convert(trained, tmp_path, "int8")
    code = "import sys, snakemt; snakemt.Translator('.').translate(['one']); print(*sys.modules)"
    assert not {"torch", "pyarrow", "pydantic"} & set(python(code, tmp_path).split())


@pytest.mark.parametrize("vocab", [{"type": "word"}, {"source": {"width": 20}}])
def test_what_cannot_be_exported_is_named_before_any_job(workspace, vocab):
    workspace.config["vocab"] = vocab
    with pytest.raises(UserError, match="models.main: cannot be exported"):
        workspace.clean().exports()
