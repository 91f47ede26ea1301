"""The example notebook and the code of docs/python.md work as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_notebook_runs_and_shows_pages(tmp_path: Path) -> None:
    shutil.copytree(ROOT / "examples" / "terraform", tmp_path / "terraform")
    notebook = nbformat.read(ROOT / "examples" / "notebook.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [it for it in outputs if "<iframe" in it.get("data", {}).get("text/html", "")]
    assert len(pages) == 2
    assert any("+++ b/terraform/" in output.get("text", "") for output in outputs)
    assert [output for output in outputs if output.get("name") == "stderr"] == []


def test_the_manual_runs(tmp_path: Path) -> None:
    shutil.copytree(ROOT / "examples" / "terraform", tmp_path / "infra")
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert "better" in printed
