"""A zarr store in which a missing chunk is an error. zarr itself would read it as zeros."""

from pathlib import Path
from typing import Any

from zarr.storage import FsspecStore, LocalStore, WrapperStore


class _WholeStore(WrapperStore):
    async def get(self, key: str, prototype: Any, byte_range: Any = None) -> Any:
        return _present(key, await self._store.get(key, prototype, byte_range))

    def get_sync(self, key: str, **options: Any) -> Any:
        return _present(key, self._store.get_sync(key, **options))


def _present(key: str, content: Any) -> Any:
    if content is None:
        raise RuntimeError(f"{key} is missing.")
    return content


def whole_store(location: str | Path) -> Any:
    """Open a URL or local folder for reading."""
    if isinstance(location, str):
        return _WholeStore(FsspecStore.from_url(location, read_only=True))
    return _WholeStore(LocalStore(location, read_only=True))
