import pytest

from cogcast.workflow import fingerprint

CODE = {"stage": "from cogcast import helper", "helper": "def f():\n    return 1", "other": "x = 1"}


@pytest.mark.parametrize(
    ("module", "text", "changes"),
    [
        ("helper", "def f():\n    return 2", True),
        ("helper", 'def f():\n    """Why."""\n    return 1  # one', False),
        ("other", "x = 2", False),
    ],
)
def test_only_code_that_a_stage_reaches_counts(tmp_path, monkeypatch, module, text, changes):
    monkeypatch.setattr(fingerprint, "PACKAGE", tmp_path)
    monkeypatch.setattr(fingerprint, "parse", fingerprint.parse.__wrapped__)
    digests = set()
    for code in (CODE, CODE | {module: text}):
        for name, source in (code | {"__init__": ""}).items():
            (tmp_path / f"{name}.py").write_text(source)
        digests.add(fingerprint.of.__wrapped__("cogcast.stage"))
    assert (len(digests) == 2) == changes
