"""`sincfit analyse`."""

from typing import Annotated

from typer import Argument

from sincfit.cli import options
from sincfit.cli.outputs import Outputs

NAMES = (
    "sinc, gaussian, gabor, sine, finer, hermite, relu, gelu, tanh, sigmoid, bspline0 to bspline5"
)


def analyse(
    activations: Annotated[
        list[str],
        Argument(
            metavar="ACTIVATION",
            help=f"A formula in quotes, such as 'exp(-x^2)' or 'sinc(x)^2', or a name: {NAMES}. "
            "Put -- before a formula that starts with a minus.",
        ),
    ],
    plot: options.Plot = None,
) -> None:
    """Tell whether an activation's shifts can represent signals. Several make a table."""
    from sincfit.theory import compare

    outputs = Outputs(plot=plot)
    outputs.check()
    analyses = compare(activations)
    outputs.write(analyses)
    outputs.report([], repr(analyses if len(analyses) > 1 else analyses[0]))
