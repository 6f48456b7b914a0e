"""Write api.md and commands.md from the code's signatures, docstrings and help.

python docs/make_reference.py
"""

import inspect
import re
from collections import Counter
from functools import cached_property
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import typer

from sincfit.cli.app import app

MODULES = (
    "sincfit",
    "sincfit.nn",
    "sincfit.nerf",
    "sincfit.theory",
    "sincfit.lifting",
    "sincfit.adapters.sklearn",
    "sincfit.adapters.pysindy",
)
# Classes that users reach only through a result, by the way there.
PARTS = {
    "Model.verdict": "sincfit.dynamics.verdict:Verdict",
    "Model.verdict.rivals[i]": "sincfit.dynamics.verdict:Rival",
    "Attractor.lyapunov, .correlation_dimension": "sincfit.embedding.estimates:Estimate",
    "Attractor.mutual_information, .false_neighbours, .singular_values": (
        "sincfit.embedding.choices:Evidence"
    ),
    "Field.report": "sincfit.nn.report:Report",
    "theory.build_network(...)": "sincfit.theory.networks:BuiltField",
    "RadianceField.report": "sincfit.nerf.result:Report",
}
# What the package's own modules use of each other. Any member that is not named here is listed.
INTERNAL = {
    "*": "from_file to_file settings from_settings extra_repr get_extra_state set_extra_state",
    "Fit": "timeline channels labels",
    "ScatteredFit": "layers",
    "Model": "system runs several scale",
    "Attractor": "timeline labels origin measure",
    "Image": "findings",
    "Surface": "centre size grid prior cloud patches weights findings solved contour",
    "Denoiser": "restore",
    "Field": "least_dtype",
    "Network": "breadth gain linears describe",
    "FourierEncoding": "rates",
    "RandomFourierEncoding": "rates",
    "SincEncoding": "centres",
    "Camera": "lens",
    "RadianceField": "medium space",
    "Analysis": "function kernel zak known_kernel check_stable",
    "Approximation": "target",
    "Estimate": "withheld scaled",
    "SincRegressor": "set_predict_request set_score_request",
}
# The other classes are results, which only sincfit builds.
CONSTRUCTED = re.compile(r"Camera|Denoiser|Grid|Network|Activation|\w+Encoding|Sinc[DR]\w+")
NOTICE = "`python docs/make_reference.py` writes this page from the code."
SHARED_BY = 3  # commands, for an option to be described once for all


def api():
    links = ", ".join(f"[`{name}`](#{name.replace('.', '')})" for name in MODULES)
    yield f"# Python reference\n\n{links}, and the [parts of results](#parts-of-results).\n{NOTICE}"
    for module in map(import_module, MODULES):
        yield f"## {module.__name__}\n\n{prose(module)}"
        things = public(module)
        for name in sorted(things, key=lambda name: (name[0].isupper(), name)):
            yield f"### `{module.__name__}.{name}`"
            yield from entry(things[name], listed=things.values())
    yield "## Parts of results"
    for way, path in PARTS.items():
        yield f"### `{way}`"
        yield from entry(resolve_name(path), listed=())


def public(module):
    own = [
        name
        for name, thing in vars(module).items()
        if getattr(thing, "__module__", None) == module.__name__
    ]
    things = {name: getattr(module, name) for name in getattr(module, "__all__", own)}
    return {name: thing for name, thing in things.items() if callable(thing)}


def entry(thing, listed):
    if not inspect.isclass(thing):
        yield f"`{call(thing.__name__, thing)}`\n\n{prose(thing)}"
        return
    if CONSTRUCTED.fullmatch(thing.__name__):
        yield f"`{call(thing.__name__, thing.__init__)}`"
    parent = thing.__base__
    yield prose(thing) + f" It extends `{parent.__name__}`." * (parent in listed)
    found = dict(members(thing, inherited=dir(parent) if parent in listed else ()))
    bare = ", ".join(f"`{name}`" for name, text in found.items() if not text)
    items = [bare, *(f"`{name}`: {text}" for name, text in found.items() if text)]
    yield "\n".join(f"- {item}" for item in items if item)


def members(cls, inherited):
    """The name or the call of each public attribute and method, and what the code says of it."""
    hidden = f"{INTERNAL['*']} {INTERNAL.get(cls.__name__, '')}".split() + list(inherited)
    for name in inspect.get_annotations(cls):
        if not name.startswith("_") and name not in hidden:
            beside_or_below = rf'\n    {name}: .*(?:  # |\n    """)(.*?)(?:""")?\n'
            remark = re.search(beside_or_below, inspect.getsource(cls))
            yield name, escaped(remark[1]) if remark else ""
    for name, member in vars(cls).items():
        is_call = name in ("__call__", "forward")
        if name in hidden or (name.startswith("_") and not is_call):
            continue
        if isinstance(member, property | cached_property):
            yield name, " ".join(prose(member).split())
        elif inspect.isroutine(member):
            method = getattr(cls, name)
            yield call("self" if is_call else name, method), " ".join(prose(method).split())


def call(name, function):
    """The signature with its defaults, but without types."""
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def prose(thing):
    """A docstring as Markdown, less its examples."""
    text = inspect.cleandoc(thing.__doc__ or "")
    if text.startswith(f"{getattr(thing, '__name__', '')}("):  # a dataclass's automatic one
        return ""
    paragraphs = []
    for paragraph in text.split("\n\n"):
        if paragraph.startswith("Parameters\n"):
            items = re.findall(r"^(\w.*?) : (.*(?:\n .*)*)", paragraph, re.MULTILINE)
            paragraph = "\n".join(f"- `{names}`: {' '.join(text.split())}" for names, text in items)
        if ">>>" not in paragraph:
            paragraphs.append(escaped(paragraph))
    return "\n\n".join(paragraphs)


def escaped(text):
    return re.sub(r"(`[^`]*`)|([*<])", lambda found: found[1] or "\\" + found[2], text)


def leaves(group, name):
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from leaves(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def commands():
    found = dict(leaves(typer.main.get_command(app), "sincfit"))
    counts = Counter(pair for command in found.values() for pair in options(command))
    shared = [pair for pair, count in counts.items() if count >= SHARED_BY and pair[0][0] == "-"]
    links = ", ".join(f"[`{name[8:]}`](#{name.replace(' ', '-')})" for name in found)
    yield f"# Command reference\n\n{links}, and their [shared options](#shared-options).\n{NOTICE}"
    for name, command in found.items():
        yield f"## {name}\n\n{escaped(command.help)}"
        yield table(pair for pair in options(command) if pair not in shared)
        if others := [f"`{pair[0]}`" for pair in options(command) if pair in shared]:
            yield f"[Shared options](#shared-options): {', '.join(others)}."
    yield f"## Shared options\n\n{table(shared)}"


def options(command):
    """The two columns of `--help`, less the arguments' Python types."""
    records = [each.get_help_record(typer.Context(command)) for each in command.params]
    return [(re.sub(r"^([A-Z.]+) <.*>$", r"\1", usage), text) for usage, text in records]


def table(pairs):
    rows = [(f"`{usage}`", escaped(" ".join(text.split()))) for usage, text in pairs]
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows]
    return "| | Meaning |\n|---|---|\n" + "\n".join(f"| {line} |" for line in lines)


def pages():
    return {
        Path(__file__).with_name(name): "\n\n".join(filter(None, parts)) + "\n"
        for name, parts in (("api.md", api()), ("commands.md", commands()))
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
