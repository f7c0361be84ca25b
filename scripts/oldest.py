"""Print pip constraints that pin each library to the oldest version that sichuan allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    if ">=" in requirement:
        print(re.sub(r"(\[.*\])?>=([^,]+).*", r"==\2", requirement))
