"""Optional libraries: where one is missing, the command that installs it."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
lazy import tomllib
lazy from importlib import metadata

import click

from rulesc.storage import shipped


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Goes around the imports of a feature that needs an extra."""
    try:
        yield
    except ImportError as failure:
        module = (failure.name or "").partition(".")[0]
        if module == "rulesc":
            raise
        wanted = requirements(extra) or [module]
        message = f"{feature} needs the `{extra}` extra ({failure}). To install it:\n  {install_command(wanted)}"
        raise click.ClickException(message) from None


def requirements(extra: str) -> list[str]:
    """What an extra installs. Never rulesc itself: it is not on PyPI, where anyone could take its name."""
    found = []
    for requirement in _declared(extra):
        if own := re.fullmatch(r"rulesc\s*\[(.*)\]", requirement):
            found += [each for name in own[1].split(",") for each in requirements(name.strip())]
        else:
            found.append(requirement)
    return list(dict.fromkeys(found))


def _declared(extra: str) -> list[str]:
    with suppress(metadata.PackageNotFoundError):
        lines = [line.partition(";") for line in metadata.requires("rulesc") or ()]
        if found := [name.strip() for name, _, marker in lines if re.search(rf"extra == ['\"]{extra}['\"]", marker)]:
            return found
    # A clone may have gained the extra since it was installed.
    with suppress(OSError, KeyError), open(shipped("pyproject.toml"), "rb") as file:
        return list(tomllib.load(file)["project"]["optional-dependencies"][extra])
    return []


def install_command(wanted: list[str]) -> str:
    """Installs into the environment that is running, which need not be the active one, nor have a pip of its own."""
    if find_spec("pip"):
        steps = [[sys.executable, "-m", "pip", "install", *wanted]]
    elif shutil.which("uv"):
        steps = [["uv", "pip", "install", "--python", sys.executable, *wanted]]
    elif shutil.which("pip"):
        steps = [["pip", "--python", sys.executable, "install", *wanted]]
    else:
        steps = [[sys.executable, "-m", "ensurepip"], [sys.executable, "-m", "pip", "install", *wanted]]
    return " && ".join(" ".join(map(_quoted, words)) for words in steps)


def _quoted(word: str) -> str:
    if os.name == "nt":
        return f'"{word}"' if re.search(r"[\s<>&|,]", word) else word
    return shlex.quote(word)
