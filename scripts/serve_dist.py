"""Serves dist/ on the loopback address: on PORT if set, else on 8080, else on any free port."""

import contextlib
import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

handler = partial(SimpleHTTPRequestHandler, directory="dist")
try:
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8080"))), handler)
except (OSError, OverflowError, ValueError) as error:
    if "PORT" in os.environ:
        raise SystemExit(f"error: cannot serve on port {os.environ['PORT']}: {error}") from error
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)

print(f"Backstep is at http://127.0.0.1:{server.server_port}/", flush=True)
with contextlib.suppress(KeyboardInterrupt):
    server.serve_forever()
