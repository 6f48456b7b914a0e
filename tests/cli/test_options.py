"""The commands' options, and the way they refuse and help, are alike."""

import subprocess
import sys
from collections import defaultdict

import pytest
import typer

from sincfit.cli.app import app
from sincfit.cli.groups import given
from sincfit.cli.wishes import APPLICABLE, Wish


def leaves(group, words=()):
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from leaves(command, (*words, word))
        else:
            yield " ".join((*words, word)), command


COMMANDS = dict(leaves(typer.main.get_command(app)))
# Where an option's meaning depends on the command, these parts of it may differ.
VARYING = {
    "--output": {"help"},
    "--format": {"help"},
    "--noise": {"help", "default"},
    "--columns": {"help", "metavar"},  # A cloud's are its coordinates.
    "--rate": {"help"},  # `eval` reads no table; it writes sound.
    "--inputs": {"help", "metavar"},  # `discover` finds them in its table; `simulate` needs one.
    "--known": {"help", "metavar"},  # As in Python: a mask, or a part of an equation.
    "--method": {"help", "default"},
    "--width": {"default"},
    "--hidden-layers": {"default"},
}


def options_of(name):
    return {p.opts[0]: p for p in COMMANDS[name].params if p.param_type_name == "option"}


@pytest.mark.parametrize("part", ["opts", "metavar", "help", "default"])
def test_an_option_is_the_same_in_every_command(part):
    found = defaultdict(set)
    for name in COMMANDS:
        for flag, option in options_of(name).items():
            if part not in VARYING.get(flag, ()):
                found[flag].add(str(getattr(option, part)))
    assert {flag: forms for flag, forms in found.items() if len(forms) > 1} == {}


@pytest.mark.parametrize("name", COMMANDS)
def test_options_come_in_families(name):
    flags = set(options_of(name))
    assert ("--save" in flags) <= ("--plot" in flags)
    assert ("--time" in flags) <= ({"--rate", "--separator", "--decimal", "--date-format"} < flags)
    assert ("--seconds" in flags) <= ({"--steps", "--seed", "--device", "--save"} < flags)
    assert all(option.help[-1] in ".," for option in options_of(name).values())


@pytest.mark.parametrize("name", COMMANDS)
def test_a_mistyped_option_gets_one_line(command, name):
    run = command(*name.split(), "--nonsense")
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert run.err.startswith("sincfit: ") and run.err.endswith(f"`sincfit {name} --help`\n")


def test_the_bare_command_lists_the_others_in_full(command):
    for words in [], ["nerf"]:
        run = command(*words)
        assert run.code == 0 and "  train " in run.out and "...\n" not in run.out.split("\n", 1)[1]


def test_every_wish_applies_to_something():
    every = given(Wish(*[1] * len(Wish.__dataclass_fields__)))
    assert set(every) == set().union(*APPLICABLE.values())


def test_help_loads_no_numpy():
    words = [sys.executable, "-X", "importtime", "-m", "sincfit", "fit", "--help"]
    run = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "--derivative" in run.stdout and "typer" in run.stderr and "numpy" not in run.stderr


def test_no_command_drops_the_first_of_a_repeated_option(command):
    for name, leaf in leaves(typer.main.get_command(app)):
        flag = next(each.opts[0] for each in leaf.params if each.opts[0].startswith("--"))
        result = command(*name.split(), "a", flag, "b", flag, "c")
        assert result.code == 2
        assert "more than once; keep one" in result.err
    assert "with commas" in command("fit", "a.csv", "--columns", "x", "--columns", "y").err
