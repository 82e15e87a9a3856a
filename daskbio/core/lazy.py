"""Packages that import their public names on first use, so that start-up stays short."""

import ast
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any


class _Package(ModuleType):
    _homes: dict[str, str | None]

    def __getattr__(self, name: str) -> Any:
        if name not in self._homes:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        home = self._homes[name]
        module = importlib.import_module(f".{home or name}", self.__name__)
        return getattr(module, name) if home else module

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing simulate.py must not hide the function simulate.
        if not (isinstance(value, ModuleType) and self._homes.get(name)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._homes})


def export_on_demand(package_name: str) -> None:
    """Make the relative imports under the package's ``if TYPE_CHECKING`` its public names."""
    package = sys.modules[package_name]
    source = ast.parse(Path(str(package.__file__)).read_bytes())
    homes = {
        alias.name: node.module
        for node in ast.walk(source)
        if isinstance(node, ast.ImportFrom) and node.level == 1
        for alias in node.names
    }
    vars(package).update(_homes=homes, __all__=sorted(homes))
    package.__class__ = _Package
