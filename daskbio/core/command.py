"""The options and behaviour that all commands share. Importing this loads only click."""

import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from daskbio.core.execution import job, running

if TYPE_CHECKING:
    from daskbio.core.results import Output

seed_option = click.option(
    "--seed", type=int, default=0, help="Seed of all random choices; a seed fixes the result."
)

_RUN_OPTIONS = [
    click.option("--threads", type=int, help="Threads on this machine.  [default: all cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Dask scheduler address or file."),
    click.option("--memory-limit", metavar="SIZE", help="Memory per process, such as 4GB."),
    click.option("--overwrite", is_flag=True, help="Replace an earlier daskbio output."),
    click.option("--quiet", is_flag=True, help="Print nothing but errors."),
]


def result_command(default_out: str) -> Callable[[Callable[..., "Output"]], Callable[..., None]]:
    """Give a command that returns an `Output` the common options and a result folder.

    Use it as the innermost decorator. ``seed`` reaches the function if it has that parameter.
    """

    def decorate(function: Callable[..., "Output"]) -> Callable[..., None]:
        def write(out: str, overwrite: bool, no_report: bool, **options: Any) -> list[str]:
            from daskbio.core.results import result_folder

            name = click.get_current_context().command_path
            identity = name.split()[1:], options
            with result_folder(out, overwrite=overwrite) as folder, job(identity) as this:
                output = function(**options)
                output = dataclasses.replace(output, options={**options, **output.options})
                folder.publish(output, report=not no_report, command=name, inputs=this.files)
            return [output.verdict, *describe_losses(output.dropped, output.notes), f"Wrote {out}"]

        out = click.option("--out", metavar="DIR", default=default_out, help="Result folder.")
        no_report = click.option("--no-report", is_flag=True, help="Skip report.html.")
        return _with_common_options(function, write, [out, no_report])

    return decorate


def store_command(function: Callable[..., list[str]]) -> Callable[..., None]:
    """Give the common options to a command that writes the store ``out`` and returns its lines.

    Use it as the innermost decorator. The function gets ``out`` and ``overwrite``.
    """

    def write(out: str, overwrite: bool, **options: Any) -> list[str]:
        from daskbio.core.stores import check_store_target, store_checkpoints

        check_store_target(out, overwrite=overwrite)
        identity = click.get_current_context().command_path.split()[1:], options
        with store_checkpoints(out), job(identity):
            return [*function(out=out, overwrite=overwrite, **options), f"Wrote {out}"]

    out = click.option("--out", metavar="STORE", required=True, help="Path or URL of the store.")
    return _with_common_options(function, write, [out])


def describe_losses(dropped: Any, notes: Any = ()) -> list[str]:
    """Return a line to print for each count of dropped things, and for each note."""
    counts = [f"Dropped {count:,}: {reason}" for reason, count in dropped.items() if count]
    return counts + [f"Note: {note}" for note in notes]


def _with_common_options(
    function: Callable[..., Any], write: Callable[..., list[str]], own_options: list[Any]
) -> Callable[..., None]:
    takes_seed = "seed" in function.__annotations__

    @functools.wraps(function)
    def command(
        threads: int | None,
        scheduler: str | None,
        memory_limit: str | None,
        quiet: bool,
        **options: Any,
    ) -> None:
        if not takes_seed:
            del options["seed"]
        with running(
            threads=threads, scheduler=scheduler, memory_limit=memory_limit, progress=not quiet
        ):
            lines = write(**options)
        if not quiet:
            click.echo(printable("\n".join(lines)))

    for option in reversed([*own_options, seed_option, *_RUN_OPTIONS]):
        command = option(command)
    return command


def printable(text: str) -> str:
    """Escape control characters, so that a name from the input cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
