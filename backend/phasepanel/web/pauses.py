"""Keeping the interpreter from holding up answers while a researcher's request computes."""

import gc
import sys

from starlette.types import ASGIApp, Receive, Scope, Send

# A full garbage collection is due after this many lesser ones, as by Python's default. Python then
# starts one by itself only if researchers' requests never cease.
_DUE, _OVERDUE = 10, 300


def with_short_pauses(app: ASGIApp) -> ASGIApp:
    """Set this process up to serve, and collect garbage only between researchers' requests.

    A full collection stops every thread while it visits every object, and such a request can hold
    half a million.
    """
    # An answer needs the interpreter's lock dozens of times, and would wait 5 ms for each.
    sys.setswitchinterval(0.0005)
    gc.collect()
    gc.freeze()  # The code and all else that lasts need no more visits.
    gc.set_threshold(5000, 10, _OVERDUE)
    researchers = 0

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal researchers
        is_researchers = scope.get("path", "").startswith(("/admin", "/api"))
        researchers += is_researchers
        try:
            await app(scope, receive, send)
        finally:
            researchers -= is_researchers
            if not researchers and gc.get_count()[2] >= _DUE:
                gc.collect()

    return serve
