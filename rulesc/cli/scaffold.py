"""The files that a new ruleset starts with, filled in from `templates/`.

A template's name ends in `.template`, so that nothing takes it for a ruleset, and has `dot-` for a leading dot, which
packaging would pass over. `templates/extends-NAME` fits the starter game to a shipped ruleset that is no game itself.
"""

import json
import os
import re
from pathlib import Path
from string import Template

from rulesc.diagnostics import RulesError
from rulesc.display import printable
from rulesc.loader.rulesets import Loader, find_ruleset, shipped_names
from rulesc.output.grids import markdown_text
from rulesc.storage import shipped
from rulesc.syntax import ast
from rulesc.syntax.printer import definition_text

_TEMPLATES = Path(__file__).with_name("templates")


def starting_files(folder: str, extends: str | None) -> dict[str, str]:
    """The text of each file, by its path inside the folder."""
    title = printable(os.path.basename(os.path.abspath(folder)).encode(errors="replace").decode()).strip() or "game"
    values = {"name": _quoted(title), "heading": markdown_text(title)}
    kinds = ["common", "game"]
    if extends is not None:
        path = find_ruleset(extends)
        name = next((each for each in shipped_names() if path == shipped("rulesets", each)), None)
        if name and (_TEMPLATES / f"extends-{name}").is_dir():
            kinds.append(f"extends-{name}")
        else:
            kinds = ["common", "house"]
            relative = Path(os.path.relpath(path, folder)).as_posix()
            values |= {"parent": name or f'"{relative}"', "example": _example(path)}
    files = {}
    for kind in kinds:
        for template in sorted((_TEMPLATES / kind).rglob("*.template")):
            name = template.relative_to(_TEMPLATES / kind).with_suffix("").as_posix().replace("dot-", ".")
            files[name] = Template(template.read_text("utf-8")).substitute(values).rstrip() + "\n"
    return files


def _quoted(text: str) -> str:
    """As YAML, which would read a bare `no` or `1.0` as something else."""
    is_plain = re.fullmatch(r"[a-z][a-z0-9_ -]*", text, re.I) and text.lower() not in ("true", "false", "null")
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _example(parent: str) -> str:
    """An override that changes nothing yet, of a plain constant of the parent if it has one."""
    loader = Loader()
    layer = loader.ruleset(parent).layers[-1]
    if loader.diagnostics:
        raise RulesError(*loader.diagnostics)
    constants = [
        each
        for each in layer.declarations
        if isinstance(each, ast.Const) and type(each.value) in (ast.Number, ast.Boolean)
    ]
    if not constants:
        return ""
    comment = "".join(f"# {line}".rstrip() + "\n" for line in constants[0].doc.splitlines())
    return f"\n{comment}# This is still the game's own value: change it to make your first house rule.\n" + (
        f"override {definition_text(constants[0])}"
    )
