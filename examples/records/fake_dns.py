"""A fake of the DNS provider. It keeps its records in $TMPDIR/records.json, for the observer."""

import itertools
import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

records: dict[int, dict[str, object]] = {}
ids = itertools.count(1)


def save() -> None:
    Path(os.environ["TMPDIR"], "records.json").write_text(json.dumps(list(records.values())))


class Provider(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        names = parse_qs(urlsplit(self.path).query)["name"]
        self.reply([record for record in records.values() if record["name"] in names])

    def do_POST(self) -> None:
        self.store(next(ids))

    def do_PUT(self) -> None:
        self.store(self.record_id())

    def do_DELETE(self) -> None:
        self.reply(records.pop(self.record_id(), {}))

    def record_id(self) -> int:
        return int(self.path.rpartition("/")[2])

    def store(self, record_id: int) -> None:
        records[record_id] = json.loads(self.rfile.read(int(self.headers["Content-Length"]))) | {"id": record_id}
        self.reply(records[record_id])

    def reply(self, body: object) -> None:
        save()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


save()
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Provider).serve_forever()
