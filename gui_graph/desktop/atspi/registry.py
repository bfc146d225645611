"""The session's accessibility bus, and which process is which app on it."""

import asyncio
import time
from contextlib import suppress

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from gui_graph.desktop.atspi import vocabulary as v
from gui_graph.desktop.atspi.app import App
from gui_graph.desktop.atspi.link import Link, connect

_DAEMON, _DAEMON_PATH = "org.freedesktop.DBus", "/org/freedesktop/DBus"
_PID = v.Question(_DAEMON, "GetConnectionUnixProcessID", "s")
_MATCH = v.Question(_DAEMON, "AddMatch", "s")
_LISTEN = v.Question("org.a11y.atspi.Registry", "RegisterEvent", "s")
_EVENTS = (
    "state-changed", "children-changed", "property-change", "text-changed", "selection-changed",
    "active-descendant-changed", "visible-data-changed", "model-changed",
)  # fmt: skip


class Registry:
    def __init__(self, session_address: str | None) -> None:
        self._session_address = session_address
        self._links: tuple[Link, Link] | None = None
        """To the bus itself and to the registry of apps."""
        self._retry = 0.0
        self._apps: dict[str, App] = {}
        self._pids: dict[str, int | None] = {}

    async def find(self, pid: int | None, deadline: float) -> App | None:
        """That process's app. No app is asked anything here, so a frozen one costs nothing."""
        if pid is None or not (links := await self._connect(deadline)):
            return None
        daemon, registry = links
        if not await registry.drain(time.monotonic() + 0.01):
            return None
        peers = [peer for peer, _ in await registry.one(v.ROOT, v.CHILDREN, deadline=deadline) or ()]
        new = [peer for peer in peers if self._pids.get(peer) is None]
        pids = await daemon.ask([(_DAEMON_PATH, _PID, (peer,)) for peer in new], deadline)
        self._pids = {peer: self._pids.get(peer) for peer in peers} | dict(zip(new, pids, strict=True))
        for peer in self._apps.keys() - self._pids:
            self._apps.pop(peer).close()
        found = next((peer for peer in reversed(peers) if self._pids[peer] == pid), None)
        if found and found not in self._apps:
            self._apps[found] = App(Link(daemon.bus, found))
            rule = f"type='signal',sender='{found}',interface='org.a11y.atspi.Event.Object'"
            await daemon.one(_DAEMON_PATH, _MATCH, rule, deadline=deadline)
        return self._apps.get(found or "")

    async def close(self) -> None:
        buses = {app.link.bus for app in self._apps.values()} | {link.bus for link in self._links or ()}
        self._links, self._apps, self._pids = None, {}, {}
        for bus in buses:
            await _hang_up(bus)

    async def _connect(self, deadline: float) -> tuple[Link, Link] | None:
        if (self._links and self._links[0].bus.connected) or time.monotonic() < self._retry:
            return self._links
        await self.close()
        address = None
        if session := await connect(self._session_address, 0.5):
            question = v.Question("org.a11y.Bus", "GetAddress")
            address = await Link(session, "org.a11y.Bus").one("/org/a11y/bus", question, deadline=deadline)
            await _hang_up(session)
        if not (bus := address and await connect(address, 0.5)):
            self._retry = time.monotonic() + 5
            return None
        bus.add_message_handler(self._hear)
        self._links = Link(bus, _DAEMON), Link(bus, "org.a11y.atspi.Registry")
        path = "/org/a11y/atspi/registry"
        await self._links[1].ask([(path, _LISTEN, (f"object:{event}",)) for event in _EVENTS], deadline)
        return self._links

    def _hear(self, message: Message) -> None:
        if message.message_type is MessageType.SIGNAL and (app := self._apps.get(message.sender or "")):
            app.hear(message)


async def _hang_up(bus: MessageBus) -> None:
    bus.disconnect()
    with suppress(Exception):  # A peer that has exited leaves its fault here.
        await asyncio.wait_for(bus.wait_for_disconnect(), 0.5)  # type: ignore[no-untyped-call]
