"""Opens local files in a headless Chromium, and asks what they show. It talks over two pipes."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


class Browser:
    """One tab. `events` holds all that the browser has told since the page was opened."""

    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [
            "--headless",
            "--remote-debugging-pipe",
            f"--user-data-dir={self.profile.name}",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-dev-shm-usage",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--no-proxy-server",
            "--no-sandbox",  # It can't have one as root, nor in most containers.
        ]
        # It reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", str(CHROMIUM), *flags]
        home = {**os.environ, "HOME": self.profile.name}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=home)
        self.unread = b""
        self.events: list[Any] = []
        self.session: dict[str, str] = {}
        tab = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Network"):
            self.ask(f"{domain}.enable")

    def close(self) -> None:
        self.process.communicate()  # It ends with its commands.
        self.profile.cleanup()

    def _next_message(self) -> Any:
        assert self.process.stdout is not None
        while b"\0" not in self.unread:
            more = os.read(self.process.stdout.fileno(), 1 << 16)
            if not more:
                raise RuntimeError("the browser has ended")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def ask(self, method: str, **parameters: object) -> Any:
        assert self.process.stdin is not None
        command = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self._next_message()):
            self.events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, page: Path, scheme: str = "light", width: int = 1280) -> None:
        self.ask("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.ask(
            "Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False
        )
        self.events.clear()
        self.ask("Page.navigate", url=page.as_uri())
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self.events.append(self._next_message())

    def value(self, expression: str) -> Any:
        answer = self.ask("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["result"]["description"])
        return answer["result"].get("value")

    def each(self, selector: str, expression: str = "e.textContent") -> Any:
        """The expression's value for each element `e`."""
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def requests(self) -> list[str]:
        sent = (event for event in self.events if event["method"] == "Network.requestWillBeSent")
        return [event["params"]["request"]["url"] for event in sent]

    def foreign_markup(self) -> list[str]:
        """The kinds of element and attribute in the body that no view has, and so a user's text has made."""
        tags = "a b code details div h1 h2 i p pre span style summary table tbody td th tr"
        attributes = "aria-label class href id open role style title"
        names = self.each("body *", "[e.localName, ...e.getAttributeNames()]")
        return sorted({name for some in names for name in some} - {*tags.split(), *attributes.split()})
