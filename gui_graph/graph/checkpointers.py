"""Checkpointers that serve `invoke` and `ainvoke` alike. LangGraph's own serve one or the other."""

import asyncio
import sqlite3
import weakref
from collections.abc import AsyncIterator, Callable
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite import SqliteSaver

from gui_graph.archive.archive import Archive
from gui_graph.errors import ArchiveError, UsageError


class _InThreads(BaseCheckpointSaver[str]):
    faults: type[Exception] = sqlite3.Error

    def get_tuple(self, *args: Any, **kwargs: Any) -> Any:
        return self._plainly(super().get_tuple, *args, **kwargs)

    def put(self, *args: Any, **kwargs: Any) -> Any:
        return self._plainly(super().put, *args, **kwargs)

    def put_writes(self, *args: Any, **kwargs: Any) -> None:
        self._plainly(super().put_writes, *args, **kwargs)

    def _plainly(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        try:
            return method(*args, **kwargs)
        except self.faults as error:
            raise ArchiveError(f"The checkpointer failed: {error}. Mend that, and resume; no step is lost.") from error

    async def aget_tuple(self, *args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(self.get_tuple, *args, **kwargs)

    async def alist(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        for checkpoint in await asyncio.to_thread(lambda: [*self.list(*args, **kwargs)]):
            yield checkpoint

    async def aput(self, *args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(self.put, *args, **kwargs)

    async def aput_writes(self, *args: Any, **kwargs: Any) -> None:
        await asyncio.to_thread(self.put_writes, *args, **kwargs)

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)

    async def aget_delta_channel_history(self, *args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(self.get_delta_channel_history, *args, **kwargs)


class _Sqlite(_InThreads, SqliteSaver):
    pass


def sqlite_checkpointer(archive: Archive | None = None) -> BaseCheckpointSaver[str]:
    """The checkpoints in the archive's folder."""
    path = Archive(archive).make() / "checkpoints.sqlite"
    try:
        path.touch(mode=0o600)
        connection = sqlite3.connect(path, check_same_thread=False, timeout=30)
        connection.execute("PRAGMA secure_delete=ON")  # A removed run's checkpoints hold what it typed.
        saver = _Sqlite(connection)
        saver.setup()
    except (OSError, sqlite3.Error) as error:
        raise ArchiveError(f"Cannot open {path}: {error}. Runs can still be resumed if it is deleted.") from error
    weakref.finalize(saver.lock, connection.close)
    return saver


def postgres_checkpointer(url: str) -> BaseCheckpointSaver[str]:
    """Checkpoints in the Postgres database at `url`, whose tables are made if they are missing."""
    try:
        import psycopg
        from langgraph.checkpoint.postgres import PostgresSaver
        from psycopg.rows import dict_row
    except ImportError as error:
        raise UsageError("Postgres needs the `postgres` extra of gui-graph. Install it.") from error

    class _Postgres(_InThreads, PostgresSaver):
        faults = psycopg.Error

    try:
        connection = psycopg.connect(
            url, autocommit=True, prepare_threshold=0, row_factory=dict_row, connect_timeout=10
        )
        saver = _Postgres(connection)
        saver.setup()
    except psycopg.ProgrammingError:  # Its message can quote the address, password and all.
        raise UsageError("The checkpointer's address is not a valid postgresql:// URL, or lacks rights.") from None
    except psycopg.Error as error:
        raise ArchiveError(f"Cannot use the Postgres checkpointer: {error}") from error
    weakref.finalize(saver.lock, connection.close)
    return saver
