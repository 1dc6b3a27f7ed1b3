"""A small client of `dslc lsp`, for its tests and its benchmark."""

import json
import os
import queue
import subprocess
import tempfile
import threading
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 240  # Seconds. Only a test that fails waits so long.
CURSOR = "¦"

Json = Any

CAPABILITIES = {
    "workspace": {"codeLens": {"refreshSupport": True}},
    "textDocument": {
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "publishDiagnostics": {"relatedInformation": True},
    },
}


class RefusalError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(error["message"])
        self.code: int = error["code"]


def framed(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def point_after(text: str) -> Json:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}


def offset_of(text: str, point: Json) -> int:
    lines = text.splitlines(keepends=True) + [""]
    head = lines[point["line"]].encode("utf-16-le")[: 2 * point["character"]].decode("utf-16-le")
    return sum(map(len, lines[: point["line"]])) + len(head)


def edited(text: str, edits: list[Json]) -> str:
    spans = [(offset_of(text, e["range"]["start"]), offset_of(text, e["range"]["end"]), e) for e in edits]
    for start, end, edit in sorted(spans, key=lambda span: -span[0]):
        text = text[:start] + edit["newText"] + text[end:]
    return text


def path_of(uri: str) -> Path:
    return Path(unquote(urlparse(uri).path))


class Client:
    def __init__(self, folder: Path, program: str = "dslc") -> None:
        self.folder = folder
        self.process = subprocess.Popen(
            [program, "lsp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"XDG_CACHE_HOME": str(folder / ".cache")},
        )
        self.texts: dict[str, str] = {}
        self.published: dict[str, Json] = {}
        self.shown: list[str] = []
        self.count = 0
        self.inbox: queue.Queue[Json] = queue.Queue()
        self.reader = threading.Thread(target=self.read_all, daemon=True)
        self.reader.start()

    def read_all(self) -> None:
        assert self.process.stdout
        while header := self.process.stdout.readline():
            self.process.stdout.readline()
            self.inbox.put(
                json.loads(self.process.stdout.read(int(header.removeprefix(b"Content-Length: "))))
            )
        self.inbox.put(None)

    def write(self, data: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, **message: Json) -> None:
        self.write(framed(json.dumps({"jsonrpc": "2.0", **message}).encode()))

    def notify(self, method: str, **parameters: Json) -> None:
        self.send(method=method, params=parameters)

    def receive(self) -> Json:
        message = self.inbox.get(timeout=PATIENCE)
        assert message is not None, f"the server has ended with {self.process.wait()}"
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif message.get("method") == "window/showMessage":
            self.shown.append(message["params"]["message"])
        elif "method" in message:
            self.send(id=message["id"], result=None)
        return message

    def response(self) -> Json:
        while "method" in (message := self.receive()):
            pass
        return message

    def request(self, method: str, **parameters: Json) -> Json:
        self.count += 1
        self.send(id=self.count, method=method, params=parameters)
        message = self.response()
        assert message["id"] == self.count, message
        if "error" in message:
            raise RefusalError(message["error"])
        return message["result"]

    def wait_until(self, holds: Callable[[], object]) -> None:
        while not holds():
            self.receive()

    def initialize(self, capabilities: Json = CAPABILITIES, **settings: Json) -> Json:
        result = self.request(
            "initialize",
            rootUri=self.folder.as_uri(),
            capabilities=capabilities,
            initializationOptions=settings,
        )
        self.notify("initialized")
        return result

    def end(self) -> int:
        """Closes its input, and gives its exit status."""
        assert self.process.stdin and self.process.stdout
        self.process.stdin.close()
        status = self.process.wait(PATIENCE)
        self.reader.join()
        self.process.stdout.close()
        return status

    def uri(self, name: str) -> str:
        return name if ":" in name else (self.folder / name).as_uri()

    def put(self, name: str, text: str) -> None:
        """Writes a file to disk."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def open(self, name: str, text: str) -> None:
        """Opens a buffer, or replaces its text."""
        self.count += 1
        document = {"uri": self.uri(name), "version": self.count}
        if name in self.texts:
            self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])
        else:
            self.notify("textDocument/didOpen", textDocument=document | {"languageId": "dslc", "text": text})
        self.texts[name] = text

    def replace(self, name: str, old: str, new: str) -> None:
        text = self.texts[name]
        at = text.index(old)
        self.count += 1
        place = {"start": point_after(text[:at]), "end": point_after(text[: at + len(old)])}
        self.notify(
            "textDocument/didChange",
            textDocument={"uri": self.uri(name), "version": self.count},
            contentChanges=[{"range": place, "text": new}],
        )
        self.texts[name] = text.replace(old, new, 1)

    def tell(self, event: str, name: str) -> None:
        self.notify(f"textDocument/{event}", textDocument={"uri": self.uri(name)})

    def about(self, method: str, name: str, **parameters: Json) -> Json:
        return self.request(f"textDocument/{method}", textDocument={"uri": self.uri(name)}, **parameters)

    def at(self, method: str, name: str, around: str, **parameters: Json) -> Json:
        """Asks at the cursor's mark in some of the file's text."""
        text = self.texts[name]
        offset = text.index(around.replace(CURSOR, "")) + around.index(CURSOR)
        return self.about(method, name, position=point_after(text[:offset]), **parameters)

    def diagnostics(self, name: str) -> list[Json]:
        """They are published by the time that a second question has been answered."""
        for _ in range(2):
            self.about("codeLens", name)
        return list(self.published[self.uri(name)]["diagnostics"])

    def lenses(self, name: str) -> list[str]:
        return [lens["command"]["title"] for lens in self.about("codeLens", name)]

    def wait_for_lenses(self, name: str, holds: Callable[[list[str]], object]) -> list[str]:
        while True:
            # The news may come before the answer, but the server tells of any later change.
            if holds(titles := self.lenses(name)):
                return titles
            self.receive()

    def marked(self, uri: str, place: Json) -> str:
        """A range as "file: its line, with «the range» marked"."""
        name = next((name for name in self.texts if self.uri(name) == uri), None)
        text = self.texts[name] if name else path_of(uri).read_text(encoding="utf-8-sig")
        start, end = offset_of(text, place["start"]), offset_of(text, place["end"])
        line = f"{text[:start]}«{text[start:end]}»{text[end:]}".splitlines()[place["start"]["line"]]
        return f"{path_of(uri).name}: {line.strip()}"


class ServerTest(unittest.TestCase):
    """Each test has a server and a workspace of its own, and the server must end well."""

    maxDiff = None

    def start(self) -> Client:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="dslc lsp é%"))).resolve()
        return Client(folder)

    def setUp(self) -> None:
        self.client = self.start()
        self.client.initialize(proveTimeout=PATIENCE)

    def tearDown(self) -> None:
        self.assertIsNone(self.client.request("shutdown"))
        self.client.notify("exit")
        self.assertEqual(self.client.end(), 0)

    def ask(self, method: str, text: str, **parameters: Json) -> Json:
        """Makes this the text of k.dsl, and asks at its mark."""
        self.client.open("k.dsl", text.replace(CURSOR, ""))
        return self.client.at(method, "k.dsl", text, **parameters)

    def places(self, locations: list[Json]) -> list[str]:
        return [self.client.marked(one["uri"], one["range"]) for one in locations]

    def problems(self, name: str = "k.dsl") -> list[str]:
        found = self.client.diagnostics(name)
        return [f"{one['code']} {self.client.marked(self.client.uri(name), one['range'])}" for one in found]
