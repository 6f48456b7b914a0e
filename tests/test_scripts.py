"""The experiments and benchmarks are too slow to run, so their use of our names is only read."""

import ast
import inspect
import re
import symtable
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted([*ROOT.glob("experiments/*.py"), *ROOT.glob("benchmarks/*.py")])


def imports(nodes):
    """The full name behind each name that the script imports."""
    found = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for each in node.names:
                package = each.name.split(".")[0]
                found[each.asname or package] = each.name if each.asname else package
        elif isinstance(node, ast.ImportFrom):
            found |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    return found


def ours(node, imported):
    """What an expression such as `nn.fit` stands for, if it comes from sincfit."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    first, *rest = ast.unparse(node).split(".")
    name = ".".join([imported.get(first, ""), *rest])
    return resolve_name(name) if re.fullmatch(r"sincfit(\.\w+)*", name) else None


def check_call(function, call):
    signature = inspect.signature(function)
    plain = [each for each in call.args if not isinstance(each, ast.Starred)]
    named = {each.arg: each for each in call.keywords if each.arg}
    is_whole = len(plain) + len(named) == len(call.args) + len(call.keywords)
    (signature.bind if is_whole else signature.bind_partial)(*plain, **named)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_script_uses_names_that_exist_with_arguments_that_fit(script):
    nodes = list(ast.walk(ast.parse(script.read_text(encoding="utf-8"))))
    imported = imports(nodes)
    for module, _, name in (full.partition(".") for full in imported.values()):
        if name and (sibling := script.with_name(f"{module}.py")) in SCRIPTS:
            defined = symtable.symtable(sibling.read_text(encoding="utf-8"), module, "exec")
            assert name in defined.get_identifiers()
    for node in nodes:
        if isinstance(node, ast.Call) and (function := ours(node.func, imported)):
            check_call(function, node)
        ours(node, imported)
