"""`sincfit analyse`."""

from typing import Annotated

from typer import Argument

from sincfit.cli import options
from sincfit.cli.printing import say, say_written
from sincfit.support.files import check_outputs

NAMES = (
    "sinc, gaussian, gabor, sine, finer, hermite, relu, gelu, tanh, sigmoid, bspline0 to bspline5"
)


def analyse(
    activations: Annotated[
        list[str],
        Argument(
            metavar="ACTIVATION...",
            help=f"A formula in quotes, such as 'exp(-x^2)' or 'sinc(x)^2', or a name: {NAMES}. "
            "Put -- before a formula that starts with a minus.",
        ),
    ],
    plot: options.Plot = None,
) -> None:
    """Tell whether an activation's shifts can represent signals. Several make a table."""
    from sincfit.support.plots import check_plot_path, write_plot
    from sincfit.theory import compare

    check_plot_path(plot)
    check_outputs([plot], [])
    analyses = compare(activations)
    if plot:
        write_plot(plot, analyses.plot)
    say(repr(analyses if len(analyses) > 1 else analyses[0]))
    say_written(plot, aside=False)
