"""One model call, with a timeout and back-off, whatever the client."""

import os
import random
import re
import time
from collections.abc import Iterator
from concurrent.futures import wait
from email.utils import parsedate_to_datetime
from threading import Event

from langchain_core import exceptions
from langchain_core.messages import AIMessage, BaseMessage
from pydantic import SecretStr

from gui_graph.errors import ModelUnavailable
from gui_graph.models.dialects import Model
from gui_graph.models.jobs import in_background
from gui_graph.options import Options

FIRST_DELAY = 0.5
MAX_DELAY = 60.0

_KEY_SHAPES = re.compile(r"\b(?:sk-|AIza)[\w*.-]{6,}|(?<=key=)[^\s&'\"]+|(?<=Bearer )[^\s'\"]+|(?<=://)[^\s/@]+(?=@)")
_FAULTS = {
    "model_unreachable": "is out of reach. Check the connection and the address, or try later",
    "model_key_refused": "refused the key. Set a valid one",
    "model_request_refused": "refused the request. Check its name, and that it takes pictures (or set pictures to "
    "never) and tools (or set dialect to text)",
}


def call_model(model: Model, name: str, messages: list[BaseMessage], options: Options, abandoned: Event) -> AIMessage:
    """The model's reply, or `ModelUnavailable`."""
    tries = 0
    while not abandoned.is_set():
        tries += 1
        try:
            return _invoke(model, messages, options.model_timeout, abandoned)
        except (AssertionError, ModelUnavailable):
            raise  # A failed check in a scripted model belongs to the test that made it.
        except Exception as error:
            code = _classify(error)
            if code != "model_unreachable" or tries > options.model_retries:
                detail = without_keys(f"{type(error).__name__}: {error}", model)
                after = f" (tried {tries} times)" if tries > 1 else ""
                raise ModelUnavailable(code, f"The model {name} {_FAULTS[code]}{after}. {detail}") from None
            backoff = FIRST_DELAY * 2 ** (tries - 1) * random.uniform(0.75, 1)
            asked = _retry_after(error)
            abandoned.wait(min(MAX_DELAY, backoff if asked is None else asked))
    raise ModelUnavailable("model_unreachable", f"The call to {name} was abandoned.")


def without_keys(text: str, model: object = None) -> str:
    """An error's text, fit to be stored and shown. Servers repeat the key that they refuse."""
    keys = [value.strip() for name, value in os.environ.items() if name.endswith(("_KEY", "_TOKEN"))]
    fields = getattr(getattr(model, "bound", model), "__dict__", {}).values()
    keys += [field.get_secret_value() for field in fields if isinstance(field, SecretStr)]
    for key in sorted((key for key in keys if len(key) > 3), key=len, reverse=True):
        text = text.replace(key, "[key]")
    return " ".join(_KEY_SHAPES.sub("[key]", text[:5000]).split())[:500]


def _invoke(model: Model, messages: list[BaseMessage], seconds: float, abandoned: Event) -> AIMessage:
    # A client's own timeout, if it has one, is for each read, so a reply that trickles in would never meet it.
    reply = in_background(lambda: model.invoke(messages))
    deadline = time.monotonic() + seconds
    while not wait([reply], timeout=min(0.05, seconds)).done:
        if abandoned.is_set() or time.monotonic() > deadline:
            raise TimeoutError(f"no reply within model_timeout, {seconds:g} seconds")
    return reply.result()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(8):
        if error is not None:
            yield error
            error = error.__cause__


def _classify(error: Exception) -> str:
    numbers = (getattr(cause, name, None) for cause in _causes(error) for name in ("status_code", "code"))
    status = next((number for number in numbers if isinstance(number, int)), 0)
    refused = isinstance(error, exceptions.ModelAuthenticationError | exceptions.ModelPermissionDeniedError)
    # Google answers a wrong key with 400.
    if refused or status in (401, 403) or (status == 400 and re.search(r"valid API key|API key not valid", str(error))):
        return "model_key_refused"
    # By name, since there are several HTTP libraries, and their errors share no base.
    classes = " ".join(kind.__name__ for cause in _causes(error) for kind in type(cause).__mro__)
    passing = status in (408, 429) or 500 <= status < 600 or re.search("Timeout|Connection|TransportError", classes)
    return "model_unreachable" if passing or getattr(error, "is_retryable", False) else "model_request_refused"


def _retry_after(error: Exception) -> float | None:
    for cause in _causes(error):
        if value := getattr(getattr(cause, "response", None), "headers", {}).get("retry-after"):
            try:
                seconds = float(value) if value[0].isdigit() and "," not in value else None
                return max(0, parsedate_to_datetime(value).timestamp() - time.time()) if seconds is None else seconds
            except ValueError:
                return None
    return None
