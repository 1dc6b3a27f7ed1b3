"""The life of the server, its framing, and the texts and positions that it keeps."""

import json
import os
import random
import subprocess
import unittest

from lsp_client import PATIENCE, Client, RefusalError, ServerTest, framed, point_after


class Life(ServerTest):
    def code_of(self, client: Client, method: str, **parameters: object) -> int:
        with self.assertRaises(RefusalError) as refusal:
            client.request(method, **parameters)
        return refusal.exception.code

    def test_order_of_requests(self) -> None:
        client = self.start()
        self.assertEqual(self.code_of(client, "shutdown"), -32002)
        client.open("dropped.dsl", "")
        self.assertEqual(client.initialize()["serverInfo"]["name"], "dslc")
        self.assertEqual(self.code_of(client, "initialize"), -32600)
        self.assertEqual(self.code_of(client, "no/such"), -32601)
        document = {"uri": client.uri("dropped.dsl")}
        self.assertEqual(self.code_of(client, "textDocument/codeLens", textDocument=document), -32602)
        client.request("shutdown")
        self.assertEqual(self.code_of(client, "textDocument/hover"), -32600)
        self.assertEqual(client.end(), 0)

    def test_ending_without_shutdown_fails(self) -> None:
        client = self.start()
        client.initialize()
        client.notify("exit")
        self.assertEqual(client.process.wait(PATIENCE), 1)
        client.end()
        client = self.start()
        client.write(b'Content-Length: 100\r\n\r\n{"id"')
        self.assertEqual(client.end(), 1)

    def test_it_ends_when_nobody_reads(self) -> None:
        reading, writing = os.pipe()
        with subprocess.Popen(["dslc", "lsp", "--stdio"], stdin=subprocess.PIPE, stdout=writing) as server:
            os.close(writing)
            os.close(reading)
            self.assertEqual(server.wait(PATIENCE), 1)

    def test_an_editor_may_write_a_lot_before_it_reads(self) -> None:
        request = framed(json.dumps({"id": 1, "method": "x" * 1000}).encode())
        with subprocess.Popen(["dslc", "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdin and server.stdout
            server.stdin.write(request * 2000)
            server.stdin.flush()
            for _ in range(2000):
                length = int(server.stdout.readline().split()[1])
                self.assertIn(b"-32002", server.stdout.read(2 + length))

    def test_malformed_messages(self) -> None:
        deep = b"[" * 100_000 + b"]" * 100_000
        for body, code in [
            (b"", -32700),
            (b"{", -32700),
            (b"\xff\xfe", -32700),
            (b"[]", -32600),
            (b"7", -32600),
            (b'{"id": 1}', -32600),
            (b'{"id": 1, "method": 2}', -32600),
            (b'{"id": %s, "method": "shutdown"}' % deep, -32600),
            (b'{"id": "a", "method": "textDocument/hover", "params": %s}' % deep, -32602),
            (b'{"id": 1, "method": "textDocument/rename", "params": {"textDocument": 3}}', -32602),
        ]:
            self.client.write(framed(body))
            self.assertEqual(self.client.response()["error"]["code"], code, body[:50])

    def test_framing(self) -> None:
        body = b'{"id": "mine", "method": "no/such"}'
        self.client.write(
            b"noise\r\n\r\nContent-Length: x\r\n\r\nContent-Length: 99999999999999999999\r\n\r\n"
        )
        for byte in b"Content-Type: a\r\ncontent-length:%d\r\nOther: b\r\n\r\n%s" % (len(body), body):
            self.client.write(bytes([byte]))
        self.assertEqual(self.client.response()["id"], "mine")

    def test_wrong_notifications_change_nothing(self) -> None:
        self.client.open("k.dsl", "const i32 A = B;")
        document = {"uri": self.client.uri("k.dsl")}
        self.client.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": ""}, {}])
        self.client.notify("textDocument/didOpen")
        self.client.notify("$/cancelRequest", id=1)
        self.client.tell("didSave", "other.dsl")
        self.assertEqual(self.problems(), ["name k.dsl: const i32 A = «B»;"])
        self.assertEqual(len(self.client.shown), 3)
        position = {"line": -1, "character": 0}
        self.assertEqual(
            self.code_of(self.client, "textDocument/hover", textDocument=document, position=position), -32602
        )
        self.assertIsNone(self.client.about("hover", "k.dsl", position={"line": 2**40, "character": 2**40}))


class Texts(ServerTest):
    def test_columns_count_utf16(self) -> None:
        for start in ["", "\ufeff"]:
            for end in ["\n", "\r\n", "\r"]:
                text = (
                    f"{start}/* 😀é */ const i32 größe = 1;{end}/* 😀😀 */ const i32 B = gr¦öße + nope;{end}"
                )
                found = self.places(self.ask("definition", text))
                self.assertEqual(found, [f"k.dsl: {start}/* 😀é */ const i32 «größe» = 1;"])
                self.assertEqual(self.problems(), ["name k.dsl: /* 😀😀 */ const i32 B = größe + «nope»;"])

    def test_a_mark_on_disk_is_no_column(self) -> None:
        self.client.put("a b#.dsl", "\ufeffconst i32 A = 1;\r\n")
        found = self.ask("definition", 'import "a b#.dsl"; const i32 B = ¦A;')
        self.assertEqual(found[0]["uri"], self.client.uri("a b#.dsl"))
        self.assertEqual(self.places(found), ["a b#.dsl: const i32 «A» = 1;"])

    def test_incremental_edits(self) -> None:
        generator = random.Random(1)
        pieces = ["/* 😀 */", "\r\n", "\n", " ", "/* é */", "\r "]
        parts = ["const i32 A = 1;", "const i32 B = A;"]
        self.client.open("k.dsl", "".join(parts))
        for version in range(60):
            changes = []
            for _ in range(generator.randint(1, 3)):
                at = generator.randint(0, len(parts))
                gone = int(at < len(parts) and parts[at] in pieces and generator.random() < 0.4)
                ends = [point_after("".join(parts[:count])) for count in (at, at + gone)]
                parts[at : at + gone] = [generator.choice(pieces)]
                changes.append({"range": {"start": ends[0], "end": ends[1]}, "text": parts[at]})
            document = {"uri": self.client.uri("k.dsl"), "version": version}
            self.client.notify("textDocument/didChange", textDocument=document, contentChanges=changes)
            text = self.client.texts["k.dsl"] = "".join(parts)
            found = self.client.at("definition", "k.dsl", "B = ¦A")
            self.assertEqual(found[0]["range"]["start"], point_after(text[: text.index("A = 1")]))
        self.assertEqual(self.problems(), [])
        self.assertEqual(self.client.published[self.client.uri("k.dsl")]["version"], 59)

    def test_what_is_no_character_is_one_column(self) -> None:
        self.client.open("k.dsl", "")
        change = {
            "textDocument": {"uri": self.client.uri("k.dsl")},
            "contentChanges": [{"text": "/* @ \ud800 😀 */ const i32 A = B;"}],
        }
        message = json.dumps({"method": "textDocument/didChange", "params": change}).encode()
        self.client.write(framed(message.replace(b"@", b"\xe9")))
        self.assertEqual(self.client.diagnostics("k.dsl")[0]["range"]["start"]["character"], 27)

    def test_other_spellings_of_a_file(self) -> None:
        self.client.put("real/a.dsl", "")
        (self.client.folder / "link").symlink_to("real")
        spelled = self.client.uri("link/a.dsl").replace("a.dsl", "%61.dsl").replace("%C3%A9", "%c3%a9")
        self.client.open(spelled, "const i32 A = 1;")
        self.assertEqual(self.ask("definition", 'import "real/a.dsl"; const i32 B = ¦A;')[0]["uri"], spelled)
        self.client.open("untitled:One", "const i32 A = 1, B = A;")
        self.assertEqual(
            list(self.client.at("rename", "untitled:One", "B = ¦A", newName="C")["changes"]), ["untitled:One"]
        )


if __name__ == "__main__":
    unittest.main()
