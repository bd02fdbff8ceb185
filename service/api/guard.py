"""Who may use the service. It is decided from the headers, before any of the body is read."""

import hashlib
import hmac
import time
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.problems import problem
from service.errors import KeytrackError, quote
from service.settings import Settings

SESSION_COOKIE = "keytrack_session"
SESSION_SECONDS = 7 * 24 * 3600

_PROTECTED = ("/v1", "/metrics")


class Guard:
    """With a key, requests need it. Without one, they must not come from another site's page."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._key = settings.api_key.get_secret_value() if settings.api_key else None
        self._hosts = {"localhost", settings.host.lower(), *settings.allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["X-Frame-Options"] = "DENY"
            await send(message)

        app = self._app
        if scope["type"] == "http":
            try:
                self._admit(Request(scope))
            except KeytrackError as error:
                app = problem(error)
        await app(scope, receive, send_hardened)

    def _admit(self, request: Request) -> None:
        if not self._key:
            self._check_host(request.headers.get("host", ""))
        if not request.scope["path"].startswith(_PROTECTED):
            return
        if self._key:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(
                token.strip().encode("latin-1"), self._key.encode()
            ):
                return
            # A session can't be traded for a longer one.
            if scheme or request.scope["path"] == "/v1/session" or not _has_session(request, self._key):
                detail = "This service needs its API key. Send the header `Authorization: Bearer <key>`."
                raise KeytrackError("unauthorized", detail, 401)
        if _is_from_another_site(request):
            raise KeytrackError("forbidden_origin", "A page from another site may not use this service.", 403)

    def _check_host(self, header: str) -> None:
        """Another site can point its own name at this machine, but it can't be served from an address."""
        name = (header[1:].partition("]") if header.startswith("[") else header.partition(":"))[0].lower()
        if name in self._hosts:
            return
        try:
            ip_address(name)
        except ValueError:
            detail = (
                f"Host: a service without an API key doesn't answer to {quote(name)}. "
                "Use localhost, or set KEYTRACK_API_KEY or KEYTRACK_ALLOWED_HOSTS."
            )
            raise KeytrackError("forbidden_host", detail, 403) from None


def new_session(key: str) -> str:
    """A cookie's value. It expires, gives the key away to nobody, and is good with every API process."""
    return _sign(key, str(int(time.time()) + SESSION_SECONDS))


def _sign(key: str, expiry: str) -> str:
    return (
        f"{expiry}.{hmac.new(key.encode(), f'session until {expiry}'.encode(), hashlib.sha256).hexdigest()}"
    )


def _has_session(request: Request, key: str) -> bool:
    cookie = request.cookies.get(SESSION_COOKIE, "")
    expiry = cookie.partition(".")[0]
    return hmac.compare_digest(cookie.encode(), _sign(key, expiry).encode()) and int(expiry) > time.time()


def _is_from_another_site(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
