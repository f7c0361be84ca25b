"""The version of sichuan that is running."""

import importlib.metadata

RELEASE = importlib.metadata.version("sichuan")
