"""Diagnostics for CI systems: GitHub's workflow commands, SARIF 2.1.0 and JUnit XML."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from rulesc.diagnostics import Diagnostic
from rulesc.display import printable
from rulesc.output.diagnostics import render
from rulesc.output.explanations import explanations
from rulesc.source import DataSpan
from rulesc.version import VERSION

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def _whole_message(diagnostic: Diagnostic) -> str:
    parts = (diagnostic.message, diagnostic.label, *diagnostic.notes, diagnostic.hint)
    return "\n".join(printable(part) for part in parts if part)


def _from_root(path: str) -> str:
    """Annotations attach to a file only by its path from the repository's root. CI runs there, or says where it is."""
    whole = Path(os.path.abspath(path))
    for root in (os.environ.get("GITHUB_WORKSPACE"), os.getcwd()):
        if root and whole.is_relative_to(root):
            return whole.relative_to(root).as_posix()
    return whole.as_posix()


def _escaped(text: str, special: str = "") -> str:
    # The runner also takes `##[…]` anywhere in a line for a command.
    return re.sub(f"[%\r\n{special}]", lambda match: f"%{ord(match[0]):02X}", text.replace("##[", "## ["))


def as_github(diagnostic: Diagnostic) -> str:
    end_line, end_column = diagnostic.end
    place: dict[str, object] = {"file": _from_root(diagnostic.file), "line": diagnostic.line, "endLine": end_line}
    # GitHub takes columns only within one line, and includes the last.
    if end_line == diagnostic.line:
        place.update(col=diagnostic.column, endColumn=max(diagnostic.column, end_column - 1))
    properties = {**(place if diagnostic.file else {}), "title": diagnostic.code}
    spelled = ",".join(f"{name}={_escaped(printable(str(value)), ':,')}" for name, value in properties.items())
    return f"::{diagnostic.severity} {spelled}::{_escaped(_whole_message(diagnostic))}"


def _sarif_message(text: str) -> dict[str, str]:
    """In a SARIF message, `{0}` is a placeholder and `[text](target)` is a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _sarif_result(diagnostic: Diagnostic, codes: list[str]) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": diagnostic.code,
        "ruleIndex": codes.index(diagnostic.code),
        "level": diagnostic.severity,
        "message": _sarif_message(_whole_message(diagnostic)),
    }
    if not diagnostic.file:
        return result
    path, (end_line, end_column) = _from_root(diagnostic.file), diagnostic.end
    artifact = {"uri": Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))}
    region = {
        "startLine": diagnostic.line,
        "startColumn": diagnostic.column,
        "endLine": end_line,
        "endColumn": end_column,
    }
    result["locations"] = [{"physicalLocation": {"artifactLocation": artifact, "region": region}}]
    # In YAML and JSON the place is a whole value with its quotes, of which the fix may be only a part.
    if diagnostic.fix is not None and not isinstance(diagnostic.span, DataSpan):
        replacement = {"deletedRegion": region, "insertedContent": {"text": diagnostic.fix}}
        change = {"artifactLocation": artifact, "replacements": [replacement]}
        description = _sarif_message(printable(diagnostic.hint or diagnostic.message))
        result["fixes"] = [{"description": description, "artifactChanges": [change]}]
    return result


def as_sarif(diagnostics: Sequence[Diagnostic]) -> str:
    codes, known = sorted({each.code for each in diagnostics}), explanations()
    rules = [
        {
            "id": code,
            "shortDescription": _sarif_message(known[code].summary),
            "fullDescription": _sarif_message(known[code].text),
            "help": _sarif_message(f"Run `rulesc explain {code}` for a wrong and a right example."),
            "defaultConfiguration": {"level": known[code].severity},
        }
        for code in codes
    ]
    run = {
        "tool": {"driver": {"name": "rulesc", "version": VERSION, "semanticVersion": VERSION, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(each, codes) for each in diagnostics],
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def as_junit(diagnostics: Sequence[Diagnostic], passed: Sequence[str], is_strict: bool) -> str:
    """A test case for each diagnostic, and a passing one for each ruleset or sheet that has no error."""
    suite = ElementTree.Element("testsuite", name="rulesc validate")
    names: Counter[str] = Counter()
    for each in diagnostics:
        path = printable(_from_root(each.file))
        name = f"{path}:{each.line}:{each.column} {each.code}"
        # Viewers show only one of the cases that share a name.
        names[name] += 1
        name += f" ({names[name]})" if names[name] > 1 else ""
        case = ElementTree.SubElement(suite, "testcase", classname=path, name=name)
        if each.severity == "error" or is_strict:
            ElementTree.SubElement(case, "failure", message=printable(each.message), type=each.code).text = render(each)
        else:
            ElementTree.SubElement(case, "system-out").text = render(each)
    for path in passed:
        ElementTree.SubElement(suite, "testcase", classname=printable(_from_root(path)), name="has no errors")
    failures = len(suite.findall("testcase/failure"))
    totals = {"tests": str(len(suite)), "failures": str(failures), "errors": "0"}
    suite.attrib.update(totals, skipped="0")
    root = ElementTree.Element("testsuites", totals)
    root.append(suite)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode")
