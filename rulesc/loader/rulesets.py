"""Reads a ruleset, with all that it extends, into one syntax tree."""

import json
import os
import pickle
import re
from collections.abc import Mapping
from typing import Any

from rulesc import limits
from rulesc.diagnostics import Diagnostic, RulesError, error, listing, unknown
from rulesc.loader import documents, table_files
from rulesc.loader.discovery import walk
from rulesc.loader.files import is_inside, read_source, start_of, suffix_of
from rulesc.loader.plain_data import given_twice
from rulesc.source import NOWHERE, Source, Span
from rulesc.storage import cached, shipped, shipped_text
from rulesc.syntax import ast
from rulesc.syntax.conformance import complaints
from rulesc.values import identifier
from rulesc.version import LANGUAGE
lazy from rulesc.syntax.parser import parse_file
lazy from rulesc.syntax.stored import ast_complaints, from_data, to_data

MANIFEST = "ruleset.yaml"
MANIFEST_NAMES = [
    stem + suffix for suffix in (".yaml", ".yml", ".YAML", ".YML") for stem in ("ruleset", "Ruleset", "RULESET")
]


def shipped_names() -> list[str]:
    return sorted(
        name for name in os.listdir(shipped("rulesets")) if os.path.isfile(shipped("rulesets", name, MANIFEST))
    )


def manifest_in(folder: str) -> str | None:
    paths = [os.path.normpath(os.path.join(folder, name)) for name in MANIFEST_NAMES]
    return next(filter(os.path.isfile, paths), None)


def enclosing_ruleset(path: str) -> str | None:
    """The ruleset folder that a file or folder is in, or is."""
    folder = os.path.normpath(path if os.path.isdir(path) else os.path.dirname(path))
    while not manifest_in(folder):
        parent = os.path.normpath(os.path.join(folder, os.pardir))
        if os.path.abspath(parent) == os.path.abspath(folder):
            return None
        folder = parent
    return folder


def find_ruleset(wanted: str, beside: str = "", asked_at: Span = NOWHERE) -> str:
    """The path for a shipped name, or for a path from the folder `beside`. `./core` is never the shipped one."""
    if wanted in shipped_names():
        return shipped("rulesets", wanted)
    path = path_from(beside, wanted)
    if not os.path.exists(path):
        if wanted.lower() in shipped_names():
            return shipped("rulesets", wanted.lower())
        hint = f"give the path of a ruleset, or one that ships: {listing(shipped_names(), 'or')}"
        raise unknown(f"there is no ruleset `{wanted}`", wanted, shipped_names(), asked_at, hint)
    if os.path.isdir(path) and not manifest_in(path):
        hint = f"add a `{MANIFEST}` with `name:` and `language: 1`, or name one `.rules` file"
        raise error("unreadable-file", f"the folder `{wanted}` is not a ruleset", asked_at, hint)
    is_part = suffix_of(path) == ".rules" or os.path.basename(path) in MANIFEST_NAMES
    return (is_part and enclosing_ruleset(path)) or path


def path_from(folder: str, written: str) -> str:
    """A path that was written on Windows works everywhere."""
    return os.path.normpath(os.path.join(folder, written.replace("\\", "/")))


def ruleset_of(character: dict[str, Any], span: Span) -> str | None:
    """The path of the ruleset that a character's file names."""
    for key, wanted in character.items():
        if identifier(key) == "ruleset" and isinstance(wanted, str):
            return find_ruleset(wanted.strip(), os.path.dirname(span.source.name), span.inside(key))
    return None


def ruleset_for_sheet(path: str) -> str | None:
    """The ruleset that a character's file names, or lies in."""
    data, span = documents.read_document(read_source(path), remember=True)
    return (ruleset_of(data, span) if isinstance(data, dict) else None) or enclosing_ruleset(path)


def is_sample_sheet(path: str, folder: str) -> bool:
    """Whether a file is one of the sheets in a ruleset folder."""
    in_sheets = os.path.relpath(path, folder).lower().startswith("sheets" + os.sep)
    return in_sheets and suffix_of(path) in documents.SUFFIXES and not path.lower().endswith(".schema.json")


def member_files(folder: str) -> tuple[list[str], list[str]]:
    """The rules files and the sheets of a ruleset folder. A folder inside it may be a ruleset of its own."""
    paths = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and not manifest_in(os.path.join(parent, name))]
        paths += [os.path.normpath(os.path.join(parent, name)) for name in files if name[0] != "."]
    paths.sort(key=lambda path: path.split(os.sep))
    rules = [path for path in paths if suffix_of(path) == ".rules"]
    # Drafts and installed packages lie in subfolders. Most rulesets have none, and are spared reading `.gitignore`.
    if nested := {path for path in rules if os.sep in os.path.relpath(path, folder)}:
        passed_over = nested.difference(walk(folder))
        rules = [path for path in rules if path not in passed_over]
    return rules, [path for path in paths if is_sample_sheet(path, folder)]


class Loader:
    """Reads on past mistakes, and collects them in `diagnostics`."""

    def __init__(self, unsaved: Mapping[str, str] | None = None, remember: bool = False) -> None:
        self.unsaved = unsaved or {}
        """By absolute path, text to use in place of what is on disk."""
        self.remember = remember
        """Whether to keep what is parsed in the cache, for files that are loaded more often than they change."""
        self.diagnostics: list[Diagnostic] = []
        self.files: list[str] = []

    def source(self, path: str, asked_at: Span = NOWHERE) -> Source:
        self.files.append(path)
        text = self.unsaved.get(os.path.abspath(path))
        return read_source(path, asked_at) if text is None else Source(path, text)

    def ruleset(self, path: str) -> ast.Ruleset:
        """Raises where too little can be read to check the rest."""
        layers = self._layers(path, [])
        return ast.Ruleset(layers[-1].span, 1, layers)

    def _layers(self, path: str, extending: list[str]) -> list[ast.Layer]:
        if os.path.isdir(path):
            layer, folder = self._folder(path), path
        elif suffix_of(path) in documents.SUFFIXES:
            return self.compiled(*documents.read_document(self.source(path))).layers
        else:
            folder, source = os.path.dirname(path), self.source(path)
            layer = ast.Layer(source.line(1), os.path.splitext(os.path.basename(path))[0], self._rules(source, folder))
        parents = [each for each in layer.declarations if isinstance(each, ast.Extends)]
        if not parents:
            return [layer]
        layer.span = parents[0].span
        found = [self.find_parent(each, folder) for each in parents]
        for parent, other in zip(parents, found, strict=True):
            if os.path.realpath(other) != os.path.realpath(found[0]):
                raise error("bad-extends", "a ruleset extends only one other", parent.span).noting(
                    f"the first is at {parents[0].span.place}"
                )
        chain = [*extending, os.path.realpath(path)]
        if os.path.realpath(found[0]) in chain:
            names = [os.path.basename(each) for each in chain[chain.index(os.path.realpath(found[0])) :]]
            raise error("cycle", f"{' extends '.join([*names, names[0]])}, so none can be read first", layer.span)
        if len(chain) > limits.NESTING:
            raise error("limit", f"rulesets extend each other past the limit of {limits.NESTING} deep", layer.span)
        return [*self._layers(found[0], chain), layer]

    def find_parent(self, extends: ast.Extends, folder: str) -> str:
        # In quotes, a folder of one's own comes before the shipped ruleset of that name.
        is_own = extends.is_path and manifest_in(path_from(folder, extends.target))
        try:
            path = find_ruleset(
                os.path.join(os.curdir, extends.target) if is_own else extends.target, folder, extends.span
            )
        except RulesError as mistake:
            found = mistake.diagnostics[0]
            # The place is the whole declaration, so a fix has to be one too.
            raise RulesError(found._replace(fix=found.fix and f"extends {found.fix}")) from None
        if not os.path.isdir(path) and suffix_of(path) not in (".rules", *documents.SUFFIXES):
            message = "only a ruleset folder, a `.rules` file or a compiled ruleset can be extended"
            raise error("bad-extends", message, extends.span)
        return path

    def compiled(self, data: Any, span: Span) -> ast.Ruleset:
        _refuse_newer(data, span)
        return from_data(data, span)

    def _folder(self, folder: str) -> ast.Layer:
        layer = ast.Layer(start_of(folder), os.path.basename(os.path.abspath(folder)), [])
        try:
            self._read_manifest(manifest_in(folder) or os.path.join(folder, MANIFEST), layer, folder)
        except RulesError as mistake:
            self.diagnostics += mistake.diagnostics
        rules, sheets = member_files(folder)
        for path in rules:
            layer.declarations += self._rules(self._member(path, folder), folder)
        for path in sheets:
            name = identifier(os.path.splitext(os.path.basename(path))[0]) or "sheet"
            try:
                layer.declarations.append(self.character(self._member(path, folder), name))
            except RulesError as mistake:
                self.diagnostics += mistake.diagnostics
                layer.declarations.append(ast.Broken(start_of(path), _usable(name)))
        return layer

    def _member(self, path: str, folder: str, asked_at: Span = NOWHERE) -> Source:
        if not is_inside(path, folder or os.curdir):
            span = start_of(path) if asked_at is NOWHERE else asked_at
            raise error(
                "outside-ruleset", "this file lies outside the ruleset's folder", span, "copy it into the folder"
            )
        return self.source(path, asked_at)

    def _read_manifest(self, path: str, layer: ast.Layer, folder: str) -> None:
        written, span = documents.read_document(self._member(path, folder), self.remember)
        data = _tidy_manifest(written, span)
        _refuse_newer(data, span)

        def check() -> bytes:
            return json.dumps(complaints(json.loads(shipped_text("schemas", "ruleset.schema.json")), data)).encode()

        # Loading jsonschema takes longer than all the rest of a roll, so its verdict is kept.
        if verdict := json.loads(cached(f"manifest {json.dumps(data)}", check) if self.remember else check()):
            spelled = {_manifest_key(key): key for key in written}
            raise RulesError(
                *[
                    Diagnostic("schema", message, span.inside(spelled[keys[0]], of_key) if keys else span, hint)
                    for keys, of_key, message, hint in verdict
                ]
            )
        layer.span, layer.name = span, data["name"]
        layer.title, layer.version = data.get("title", ""), data.get("version", "")

    def character(self, source: Source, name: str) -> ast.Character:
        data, span = documents.read_document(source, self.remember)
        if not isinstance(data, dict):
            raise error("schema", "a sheet holds `name: value` entries, one a line", span)
        return ast.Character(span, _usable(name), data)

    def _rules(self, source: Source, folder: str) -> list[ast.Declaration]:
        if self.remember:
            parsed = pickle.loads(cached(f"rules {source.name}\n{source.text}", lambda: pickle.dumps(_parse(source))))
        else:
            parsed = _parse(source)
        declarations: list[ast.Declaration] = parsed[0]
        self.diagnostics += parsed[1]
        for position, table in enumerate(declarations):
            if isinstance(table, ast.Table) and table.file:
                try:
                    table.rows = self._table_file(table, table.file, folder)
                except RulesError as mistake:
                    self.diagnostics += mistake.diagnostics
                    declarations[position] = ast.Broken(table.span, table.name)
        return declarations

    def _table_file(self, table: ast.Table, file: ast.Cell, folder: str) -> list[ast.Row]:
        if suffix_of(file.text) not in table_files.SUFFIXES:
            raise error("bad-table", "a table's file ends in `.csv`, `.tsv` or `.md`", file.span)
        path = path_from(os.path.dirname(file.span.source.name), file.text)
        return table_files.read_rows(self._member(path, folder, file.span), len(table.parameters))


def _manifest_key(written: str) -> str:
    return written.strip().lower()


def _tidy_manifest(written: Any, span: Span) -> dict[str, Any]:
    """With keys in lower case, and values that YAML took for another type as they were meant."""
    if not isinstance(written, dict):
        raise error("schema", "this file holds `name:` and `language: 1`, one a line", span)
    data: dict[str, Any] = {}
    for spelled, value in written.items():
        if (key := _manifest_key(spelled)) in data:
            raise RulesError(given_twice(key, span.inside(spelled, True)))
        if key == "language":
            data[key] = int(float(value)) if re.fullmatch(r"[0-9]{1,9}(\.0)?", str(value)) else value
        elif value is not None or key == "name":
            data[key] = str(value) if type(value) is int else value
    return data


def _usable(name: str) -> str:
    return name if name.isidentifier() else f"_{name}"


def _refuse_newer(data: Any, span: Span) -> None:
    if isinstance(data, dict) and type(language := data.get("language")) is int and language > LANGUAGE:
        message = f"this is written in language {language}, but this rulesc reads language {LANGUAGE}"
        raise error("schema", message, span.inside("language"), "upgrade rulesc")


def _parse(source: Source) -> tuple[list[ast.Declaration], list[Diagnostic]]:
    """Parse a file, and hold its syntax tree to the schema, as one that is loaded is held."""
    declarations, diagnostics = parse_file(source)
    whole = [each for each in declarations if not isinstance(each, ast.Broken | ast.Extends)]
    data = to_data(ast.Ruleset(NOWHERE, 1, [ast.Layer(NOWHERE, "", whole)]))
    for node in data["layers"][0]["declarations"]:
        if node["kind"] == "table" and not node["rows"]:
            node["rows"] = [["its file is read later"]]
    for complaint in ast_complaints(data):
        diagnostics.append(Diagnostic("schema", complaint.message, whole[int(complaint.path[3])].span, complaint.hint))
    return declarations, diagnostics
