"""Refusing an option that is given twice, where Typer would drop the first without a word."""

from collections import Counter
from typing import Any

from typer import BadParameter
from typer.core import TyperCommand, TyperOption


class Strict(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, typed = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(typed).items():
            if count > 1 and isinstance(option, TyperOption) and not option.multiple:
                cure = "list the values with commas" if "," in str(option.metavar) else "keep one"
                raise BadParameter(f"it is given more than once; {cure}", ctx, option)
        return super().parse_args(ctx, args)
