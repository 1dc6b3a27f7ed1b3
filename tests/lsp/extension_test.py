"""The packed VS Code extension. With code-server and Chromium on the PATH, it also runs in a real VS Code."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from lsp_client import PATIENCE, ROOT

HERE = Path(__file__).resolve().parent
SESSION = {
    "name": "session",
    "publisher": "test",
    "version": "1.0.0",
    "engines": {"vscode": "^1.75.0"},
    "main": "session.js",
    "activationEvents": ["onStartupFinished"],
}

# Despite --disable-telemetry, VS Code's own extensions would otherwise try the network.
OFFLINE = {
    "telemetry.telemetryLevel": "off",
    "workbench.enableExperiments": False,
    "extensions.autoCheckUpdates": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "chat.disableAIFeatures": True,
}


class Extension(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        subprocess.run([sys.executable, ROOT / "tools/editors/pack.py"], cwd=self.folder, check=True)
        self.archive = self.enterContext(zipfile.ZipFile(self.folder / "dslc.vsix"))
        self.package = json.loads(self.archive.read("extension/package.json"))

    def test_the_archive_is_whole(self) -> None:
        named = re.findall(r'"\./(.*?)"', json.dumps(self.package))
        for script in (ROOT / "tools/editors/vscode").glob("*.js"):
            for module in re.findall(r'require\("(.*?)"\)', script.read_text(encoding="utf-8")):
                if module not in ("vscode", "child_process", "os", "path"):
                    named.append(f"vscode/{module.removeprefix('./')}")
        self.assertGreater(len(named), 4)
        self.assertLessEqual({f"extension/{name}" for name in named}, set(self.archive.namelist()))
        identity = ElementTree.fromstring(self.archive.read("extension.vsixmanifest"))[0][0]
        self.assertEqual(
            f"dslc {identity.get('Version')}\n", subprocess.check_output(["dslc", "--version"], text=True)
        )

    def test_its_settings_are_the_manuals(self) -> None:
        manual = (ROOT / "docs/editors.md").read_text(encoding="utf-8")
        rows = re.findall(r"^\| `(\w+)` \| `(.*?)` \|", manual, re.MULTILINE)
        settings = self.package["contributes"]["configuration"]["properties"]
        self.assertEqual(
            {name: setting["default"] for name, setting in settings.items()},
            {"dslc.path": "dslc"} | {f"dslc.{name}": json.loads(default) for name, default in rows},
        )

    def start(self, *command: str | Path) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            command,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        )
        self.enterContext(process)
        self.addCleanup(os.killpg, process.pid, signal.SIGKILL)
        return process

    @unittest.skipUnless(
        shutil.which("code-server") and shutil.which("chromium"), "needs code-server and Chromium"
    )
    def test_a_session(self) -> None:
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "EXTENSIONS_GALLERY": "{}"}
        project = shutil.copytree(HERE / "project", self.folder / "project")
        with zipfile.ZipFile(self.folder / "session.vsix", "w") as archive:
            archive.writestr("extension/package.json", json.dumps(SESSION))
            archive.write(HERE / "vscode_session.js", "extension/session.js")
        settings = self.folder / ".local/share/code-server/User/settings.json"
        settings.parent.mkdir(parents=True)
        # Extensions get the PATH of a login shell, and not this one.
        settings.write_text(json.dumps(OFFLINE | {"dslc.path": shutil.which("dslc")}), encoding="utf-8")
        code_server = ["code-server", f"--extensions-dir={self.folder}/extensions"]
        install = [f"--install-extension={self.folder / name}.vsix" for name in ("dslc", "session")]
        subprocess.run([*code_server, *install], env=self.environment, check=True)

        offline = [f"--disable-{what}" for what in ("telemetry", "update-check", "workspace-trust", "proxy")]
        server = self.start(*code_server, "--auth=none", "--bind-addr=127.0.0.1:0", *offline, project)
        assert server.stdout
        address = next(found[0] for line in server.stdout if (found := re.search(r"http://127\S+", line)))
        self.start(
            "chromium",
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--remote-debugging-port=0",  # It would exit once the page has loaded.
            address,
        )
        deadline = time.monotonic() + PATIENCE
        while not (project / "outcome").exists():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.2)
        outcome = (project / "outcome").read_text(encoding="utf-8")
        self.assertEqual(outcome, "all steps passed", outcome)


if __name__ == "__main__":
    unittest.main()
