"""Unity assets in which each level names its shape, which is another asset, by GUID.

sichuan validate unity --adapter unity_shapes.py --include '*.asset' --rules classic --deals 100
"""

import functools
import re

import yaml


def fields_of(path):
    """An asset's own fields. Its first lines are Unity's, and are no YAML."""
    text = path.read_text()
    return yaml.load(text[text.index("MonoBehaviour:") :], yaml.BaseLoader)["MonoBehaviour"]


@functools.cache
def assets_by_guid(folder):
    """Unity keeps the GUID of `Ring.asset` in `Ring.asset.meta`."""
    metas = folder.rglob("*.asset.meta")
    return {re.search(r"guid: (\w+)", meta.read_text())[1]: meta.with_suffix("") for meta in metas}


def read(path):
    level = fields_of(path)
    if "shape" in level:
        shape = fields_of(assets_by_guid(path.parent)[level["shape"]["guid"]])
        rows = [row.replace("X", "?") for row in shape["mask"]]
        yield {"id": level["m_Name"], "board": rows, "kinds": level["tileKinds"]}
