import os
import select
import subprocess
import sys

import pytest

from rulesc.api import load
from rulesc.cli.completion import completions
from rulesc.questions import Prepared, Question

pty = pytest.importorskip("pty")
pytest.importorskip("readline")

GAME = """enum Mood { calm, cross }
table Gear {
  | name | weight |
  | rope | 3      |
}
sheet Hero {
  might: int
  let mighty = might * 2
}
rule triple(n: int) = n * 3
"""
# The terminal must be the child's own for Ctrl-C to reach it.
START = """import fcntl, signal, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGINT, signal.default_int_handler)
from rulesc.cli import main
main()"""


class Terminal:
    def __init__(self, game, state):
        self.keys, far_end = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-c", START, "eval", "-r", game, "--set", "bonus=5"],
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
            env={**os.environ, "XDG_STATE_HOME": str(state), "TERM": "dumb", "INPUTRC": os.devnull},
            start_new_session=True,
        )
        os.close(far_end)

    def type(self, keys, until="\ngame> "):
        """Waits for a new line's prompt, since libedit draws the same line's again as it edits."""
        os.write(self.keys, keys.encode())
        shown = b""
        while not shown.endswith(until.encode()):
            assert select.select([self.keys], [], [], 30)[0], shown
            shown += os.read(self.keys, 4096)
        return shown.decode()

    def interrupt(self):
        # Python overlooks a signal that comes just before it starts to wait for a key.
        for _ in range(30):
            os.write(self.keys, b"\x03")
            if select.select([self.keys], [], [], 1)[0]:
                break
        self.type("")

    def end(self):
        os.write(self.keys, b"\x04")
        return self.process.wait(30)


@pytest.fixture
def start(write):
    opened = []

    def start(state):
        opened.append(Terminal(write("game.rules", GAME), state))
        opened[-1].type("")
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.keys)


def test_the_prompt_completes_survives_mistakes_and_remembers(start, tmp_path):
    terminal = start(tmp_path / "state")
    assert "unknown-name" in terminal.type("nonsense\n")
    terminal.type("1 + oops", until="oops")
    terminal.interrupt()
    assert "triple(bonus) = 15" in terminal.type("trip\tbon\t)\n")
    assert terminal.end() == 0
    assert (tmp_path / "state/rulesc/history").read_text() == "nonsense\ntriple(bonus)\n"
    assert "triple(bonus) = 15" in start(tmp_path / "state").type("\x10\n")


def test_unwritable_history_is_harmless(start, write):
    terminal = start(write("a-file", ""))
    assert "Mood.cross = cross" in terminal.type("Mood.cr\t\n")
    assert terminal.end() == 0


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tri", ["triple("]),
        ("flo", ["floor("]),
        ("cro", ["cross"]),
        ("Mood.", ["Mood.calm", "Mood.cross"]),
        ("Gear.rope.w", ["Gear.rope.weight"]),
        ("her", ["hero"]),
        ("hero.mi", ["hero.might", "hero.mighty"]),
        ("1..bon", ["1..bonus"]),
        ("nothing.", []),
        ("3.", []),
        (".", []),
    ],
)
def test_completions(write, typed, offered):
    game = load(write("game.rules", GAME))
    sheet = write("hero.yaml", "sheet: Hero\nmight: 2\n")
    prepared = Prepared(game, Question((), values={"bonus": "5"}, sheets={"hero": str(sheet)}))
    assert completions(prepared, typed) == offered


def test_piped_input_gets_no_prompt(cli):
    result = cli("eval", input="1 + 1\n")
    assert result.output == "1 + 1 = 2\n"
