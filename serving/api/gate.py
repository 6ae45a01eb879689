"""What every request passes before its body is read: the token, the limits and the record.

The record holds no name, picture or file name, so neither a path nor a message is logged.
"""

import asyncio
import logging
import time
import traceback
from typing import Any

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from serving.api.tokens import Role, Tokens

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 256 * 2**20
MAX_IN_FLIGHT = 16
MAX_SILENCE_SECONDS = 30
"""How long an upload may stall, since it holds one of the places in flight."""

ROLES: dict[str, Role] = {"/identify": "identify", "/compare": "identify", "/people": "manage"}
"""The routes that do work, and who may use each. The rest but `/health` take either token."""

_ROUTES = {*ROLES, "/health", "/metrics", "/openapi.json"}
_METHODS = {"GET", "POST", "DELETE"}


class Gate:
    """ASGI middleware. It runs in one thread, so its count needs no lock."""

    def __init__(self, app: ASGIApp, tokens: Tokens, registry: CollectorRegistry) -> None:
        self._app = app
        self._tokens = tokens
        self._in_flight = 0
        place: dict[str, Any] = {"namespace": "keras_reid", "registry": registry}
        self._requests = Counter("requests", "Requests", ["method", "route", "status"], **place)
        self._seconds = Histogram("request_seconds", "Time taken", ["method", "route"], **place)
        Gauge("in_flight", "Requests begun", **place).set_function(lambda: self._in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        first = "/".join(scope["path"].split("/")[:2])
        route = first if first in _ROUTES else "other"
        method = scope["method"] if scope.get("method") in _METHODS else "other"
        start = time.perf_counter()

        async def record(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"cache-control", b"no-store")]
                seconds, status = time.perf_counter() - start, message["status"]
                self._requests.labels(method, route, status).inc()
                self._seconds.labels(method, route).observe(seconds)
                if route in ROLES:
                    logger.info("%s %s %d %.0f ms", method, route, status, 1000 * seconds)
            await send(message)

        try:
            await self._admit(route, scope, receive, record)
        except HTTPException as refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await answer(scope, receive, record)

    async def _admit(self, route: str, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        role = self._tokens.role(headers.get(b"authorization", b""))
        if role is None and route != "/health":
            detail = "Send a token of this service, in the header 'Authorization: Bearer TOKEN'."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        works = route in ROLES
        if works and role != ROLES[route]:
            raise HTTPException(403, f"{route} takes the {ROLES[route]} token.")
        _check_size(int(headers.get(b"content-length", 0)))
        if works and self._in_flight >= MAX_IN_FLIGHT:
            detail = f"{MAX_IN_FLIGHT} requests are in flight, which is the limit. Try again."
            raise HTTPException(429, detail, {"Retry-After": "1"})

        self._in_flight += works
        try:
            await self._app(scope, _limited(receive), send)
        except Exception as error:
            trace = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s failed with %s at:\n%s", route, type(error).__name__, trace)
            raise HTTPException(500, "The service failed. Its log says where.") from None
        finally:
            self._in_flight -= works


def _limited(receive: Receive) -> Receive:
    """Ends a body that stalls, or that outgrows the limit without having declared its size."""
    size = 0

    async def limited() -> Message:
        nonlocal size
        try:
            async with asyncio.timeout(MAX_SILENCE_SECONDS):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"The upload stalled for {MAX_SILENCE_SECONDS} s.") from None
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return limited


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(
            413, f"A request has at most {MAX_BODY_BYTES // 2**20} MB. Send shorter or fewer clips."
        )
