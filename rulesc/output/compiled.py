"""A ruleset as one self-contained file. The same rules give the same bytes, wherever they are."""

import io
import json

lazy from ruamel.yaml import YAML

from rulesc.api import Ruleset
from rulesc.syntax.stored import to_data


def compiled(ruleset: Ruleset, as_yaml: bool = False) -> str:
    data = to_data(ruleset.program.ruleset)
    for layer in data["layers"][:-1]:
        layer["declarations"] = [each for each in layer["declarations"] if each["kind"] != "expect"]
    if not as_yaml:
        return json.dumps(data, indent=1, ensure_ascii=False) + "\n"
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style, writer.width = False, 1 << 30
    writer.representer.sort_base_mapping_type_on_output = False
    # Going through JSON leaves no shared objects for YAML to write as aliases.
    writer.dump(json.loads(json.dumps(data)), text)
    return text.getvalue()
