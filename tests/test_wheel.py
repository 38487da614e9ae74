import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_module_and_data_file_and_the_licence(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    files = (file for file in ROOT.glob("groundkit_*/**/*") if file.is_file() and "__pycache__" not in file.parts)
    wanted = {file.relative_to(ROOT).as_posix() for file in files}
    assert wanted - packed == set()
    assert {".sql", ".html", ".css", ".js", ".yaml", ".xml", ".typed"} <= {Path(name).suffix for name in wanted}
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in packed)
