"""Takes one measurement with one tool in a fresh process, so that every cache is cold. Prints it as JSON."""

import gc
import importlib
import json
import random
import resource
import sys
import time
import warnings
from itertools import product
from pathlib import Path

from cases import REFERENCE, ROLLS
from large import LARGE
from mechanics import MECHANICS
from tuned import TUNED
from untuned import UNTUNED

HERE = Path(__file__).parent
ODDS = {"odds": REFERENCE, "mechanics": MECHANICS, "tuned": TUNED, "untuned": UNTUNED, "large": LARGE}
# Loads each tool's code on a problem that shares no dice with any case.
WARM_UP = {
    "icepool": lambda ip: (ip.d(3).highest(3, 2) + 2 @ ip.d(5) >= 7, 2 @ ip.d(5)),
    "dyce": lambda dy: (((3 @ dy.P(3)).at(slice(-2, None)) + 2 @ dy.H(5)).ge(7), 2 @ dy.H(5)),
    "rulesc": lambda rulesc: [rulesc.compile(text).odds().weights for text in ("3d3kh2 + 2d5 >= 7", "2d5")],
}


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def peak_megabytes():
    """On Linux, `getrusage` would count the memory of the process that started this one."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def compiled_odds(rulesc, part, case):
    """The time that compiling takes, and the work that is left."""
    sweep, ruleset = case.sweep or {}, rulesc.load(HERE / f"{'mechanics' if part == 'odds' else part}.rules")
    WARM_UP["rulesc"](rulesc)
    seconds, expression = timed(lambda: ruleset.compile(case.rulesc, **dict.fromkeys(sweep, int)))
    cells = [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]
    return seconds, lambda: [expression.odds(**cell).weights for cell in cells]


def odds(tool, part, position):
    module, case = importlib.import_module(tool), ODDS[part][int(position)]
    compiling, work = (
        compiled_odds(module, part, case) if tool == "rulesc" else (0, lambda: getattr(case, tool)(module))
    )
    # Or the garbage of loading would be collected in the time of whichever case it happened to fall in.
    gc.collect()
    for _ in range(10):
        WARM_UP[tool](module)
    try:
        seconds, found = timed(work)
    except Exception as fault:
        if getattr(fault, "code", "") != "limit":
            raise
        return None
    megabytes = peak_megabytes()
    answers = [
        {str([int(part) for part in flat(value)]): hex(weight) for value, weight in each.items() if weight}
        for each in (found if isinstance(found, list) else [found])
    ]
    return {"seconds": seconds, "compiling": compiling, "megabytes": megabytes, "answers": answers}


def flat(outcome):
    return outcome.values() if isinstance(outcome, dict) else outcome if isinstance(outcome, tuple) else [outcome]


def unseen_texts(count):
    rng = random.Random(1)
    shapes = ["{}d{}+{}", "{}d{}kh1+{}", "{}d{}+1d4-{}", "({}d{}+2)*{}"]
    return [rng.choice(shapes).format(rng.randint(1, 8), rng.choice([4, 6, 8, 10, 12, 20]), n) for n in range(count)]


def rolls(tool, name):
    roll = importlib.import_module(tool).roll
    roll("3d7+1")
    texts = unseen_texts(3000) if name == "unseen" else ROLLS * 1500
    if name == "printed":
        seconds, _ = timed(lambda: [str(roll(text)) for text in texts])
    else:
        seconds, _ = timed(lambda: [not roll(text) for text in texts])
    draws = [[roll(text) for _ in range(2000)] for text in ROLLS]
    means = [sum(each.total if tool == "d20" else each.value for each in column) / len(column) for column in draws]
    return {"seconds": seconds / len(texts), "means": means}


def plain_parse(tool, path):
    """Lark building its default tree from the project's grammar and lexer, with no checking of any kind."""
    from rulesc.source import typed
    from rulesc.syntax.grammar import lark_parser
    from rulesc.syntax.lexer import Passage

    parser = lark_parser()
    texts = Path(path).read_text(encoding="utf-8").split("\n\n")
    seconds, _ = timed(
        lambda: [parser.parse(Passage(text, typed(text), True), "declaration") for text in texts if text.strip()]
    )
    return {"seconds": seconds}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(10_000)
    job, *arguments = sys.argv[1:]
    print(json.dumps({"odds": odds, "rolls": rolls, "parse": plain_parse}[job](*arguments)))
