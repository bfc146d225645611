"""Pipelined questions to one D-Bus peer, which may stop answering at any time."""

import asyncio
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from gui_graph.desktop.atspi.vocabulary import Question

Call = tuple[str, Question, tuple[Any, ...]]
"""An object's path, a question, and its remaining arguments."""

BATCH = 64
"""At most three batches are unanswered, which fit in the socket even if the peer reads nothing."""


async def connect(address: str | None, timeout: float) -> MessageBus | None:
    """A connection to that bus or peer, or None if there is none to be had in time."""
    try:
        return await asyncio.wait_for(MessageBus(address).connect(), timeout)
    except Exception:  # dbus-fast's faults here share no base class, and each means the same to us.
        return None


def _marshal(peer: str, path: str, question: Question, arguments: tuple[Any, ...]) -> bytes:
    """The message, but for its serial number."""
    body = [*question.arguments, *arguments]
    message = Message(peer, path, question.interface, question.member, signature=question.signature, body=body)
    return bytes(message._marshall(False))


class Link:
    """Questions and answers between us and `peer`. One `ask` at a time."""

    def __init__(self, bus: MessageBus, peer: str) -> None:
        self.bus, self.peer = bus, peer
        self._waiting: dict[int, tuple[list[Any], int]] = {}
        self._room = asyncio.Event()
        self._low = 0
        self._marshal = lru_cache(8192)(_marshal)
        bus.add_message_handler(self._receive)

    async def ask(self, calls: Sequence[Call], deadline: float) -> list[Any]:
        """The answers, in order. None stands for an error, or for no answer by the deadline."""
        answers: list[Any] = [None] * len(calls)
        for start in range(0, len(calls), BATCH):
            if not await self.drain(deadline, 2 * BATCH) or not self.bus.connected:
                break
            data = bytearray()
            for index, (path, question, arguments) in enumerate(calls[start : start + BATCH], start):
                serial = self.bus.next_serial()
                self._waiting[serial] = answers, index
                message = self._marshal(self.peer, path, question, arguments)
                data += message[:8] + serial.to_bytes(4, "little") + message[12:]
            try:
                # dbus-fast's own `send` makes a system call and a future for each message, which doubles the cost.
                self.bus._sock.sendall(data)  # type: ignore[union-attr]
            except OSError:
                self.bus.disconnect()
        await self.drain(deadline)
        return answers

    async def one(self, path: str, question: Question, *arguments: Any, deadline: float) -> Any:
        return (await self.ask([(path, question, arguments)], deadline))[0]

    async def drain(self, deadline: float, low: int = 0) -> bool:
        """Wait until at most `low` questions are unanswered. False if that takes too long."""
        self._low = low
        while len(self._waiting) > low and self.bus.connected and (left := deadline - time.monotonic()) > 0:
            self._room.clear()
            # A lost connection raises no event, so look again now and then.
            timer = asyncio.get_running_loop().call_later(min(left, 0.05), self._room.set)
            await self._room.wait()
            timer.cancel()
        return len(self._waiting) <= low

    def close(self) -> None:
        self.bus.remove_message_handler(self._receive)

    def _receive(self, message: Message) -> bool:
        if (place := self._waiting.pop(message.reply_serial, None)) is None:
            return False
        if message.message_type is MessageType.METHOD_RETURN and message.body:
            answer = message.body if len(message.body) > 1 else message.body[0]
            place[0][place[1]] = answer.value if isinstance(answer, Variant) else answer
        if len(self._waiting) <= self._low:
            self._room.set()
        return True
