"""Write commands.md and api.md from the commands' help and the functions' docstrings."""

import importlib
import inspect
from collections.abc import Iterator
from pathlib import Path

import click

from daskbio.cli import program
from daskbio.demo import AREAS

NOTICE = "`docs/make_reference.py` generates this page."
COMMON = ("seed", "threads", "scheduler", "memory_limit", "overwrite", "quiet", "no_report", "help")


def commands(command: click.Command, parent: click.Context | None) -> Iterator[click.Context]:
    context = click.Context(command, parent, command.name, show_default=True)
    if not isinstance(command, click.Group):
        yield context
        return
    for name in command.list_commands(context):
        yield from commands(command.get_command(context, name), context)


def option_table(context: click.Context, *, common: bool) -> str:
    options = [option for option in context.command.params if (option.name in COMMON) == common]
    records = filter(None, (option.get_help_record(context) for option in options))
    rows = [f"| `{name}` \0 {' '.join(text.split())} |" for name, text in records]
    rows = ["|" + row[1:-1].replace("|", r"\|").replace("\0", "|") + "|" for row in rows]
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows])


def command_page() -> str:
    contexts = list(commands(program, None))
    parts = ["# Commands", NOTICE, "## Common options", option_table(contexts[0], common=True)]
    for context in contexts:
        usage = " ".join(context.command.collect_usage_pieces(context)[1:])
        parts += [
            f"## {context.command_path} {usage}".rstrip(),
            inspect.cleandoc(context.command.help).replace("\b\n", ""),
            option_table(context, common=False),
        ]
    return "\n\n".join(parts) + "\n"


def public_objects(module_name: str) -> Iterator[tuple[str, object]]:
    module = importlib.import_module(module_name)
    own = [
        name
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module_name
    ]
    for name in getattr(module, "__all__", own):
        value = getattr(module, name)
        if inspect.ismodule(value) and module_name != "daskbio":
            yield from public_objects(value.__name__)
        elif inspect.isfunction(value) or inspect.isclass(value):
            yield f"{module_name}.{name}", value


def api_page() -> str:
    parts = ["# Python API", NOTICE]
    for module_name in ("daskbio", *(f"daskbio.{area}" for area in (*AREAS, "sequences"))):
        parts.append(f"## {module_name}")
        for name, value in public_objects(module_name):
            call = name
            if not (inspect.isclass(value) and issubclass(value, Exception)):
                parameters = inspect.signature(value).parameters.values()
                bare = [item.replace(annotation=inspect.Parameter.empty) for item in parameters]
                call += str(inspect.Signature(bare))
            parts += [f"### {name}", f"`{call}`", f"```text\n{inspect.getdoc(value)}\n```"]
    return "\n\n".join(parts) + "\n"


PAGES = {"commands.md": command_page, "api.md": api_page}

if __name__ == "__main__":
    for file_name, build in PAGES.items():
        Path(__file__).with_name(file_name).write_text(build(), encoding="utf-8")
