import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
FOLDERS = ("models", "pipeline", "dashboard")


def test_the_wheel_holds_every_source_file(tmp_path):
    source = tmp_path / "source"
    clutter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "runs", "data")
    shutil.copytree(ROOT, source, symlinks=True, ignore=clutter)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    files = [path for folder in FOLDERS for path in (source / folder).rglob("*.*")]
    expected = {f"speechlens/{path.relative_to(source)}" for path in files}
    expected |= {f"speechlens/{path.name}" for path in (source / "src/speechlens").glob("*.*")}
    assert {name for name in packed if name.startswith("speechlens/")} == expected


def test_the_links_that_static_tools_follow_are_in_place():
    for folder in FOLDERS:
        assert (ROOT / "src/speechlens" / folder).resolve() == (ROOT / folder).resolve()


def test_every_dependency_has_a_pin_that_satisfies_it():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "requirements.txt").read_text().splitlines()[1:]
    pins = {canonicalize_name(line.split("==")[0]): line.split("==")[1] for line in lines}
    for needed in map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]
    ):
        assert pins[canonicalize_name(needed.name)] in needed.specifier
