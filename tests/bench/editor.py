"""Times the language server after a keystroke, in a world of 10 files and in one of 1,000."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CRATES_A_FILE = 100
ROUNDS = 7

# Each is typed a letter at a time where its anchor ends, and then taken out again.
TYPING = [
    ("a value", "blocks/7.kdl", "probe { spin 1", "2345678"),
    ("a field's name", "blocks/7.kdl", "probe { spin 1000", "; visible"),
    ("a new object", "blocks/7.kdl", "spin 1000 }", "; Crate more"),
    ("the shared class's code", "crate.kdl", "spin * dt", " * scale.x"),
]


def world(blocks):
    files = {
        "crate.kdl": "class Crate extends=Entity {\n    field spin float default=10 min=0\n    Model { mesh cube }\n"
        '    on tick "rotate(vec3(0, 1, 0), spin * dt)"\n}\n',
        "game.kdl": "Game { start world }\nScene world {\n    Camera { position 0 0 150 }\n"
        + "".join(f"    Block{block} block{block}\n" for block in range(blocks))
        + "}\n",
    }
    for block in range(blocks):
        crates = "".join(
            f"    Crate crate{n} {{\n        position {n}.25 {block}.5 -7.75\n        spin {n}.5\n    }}\n"
            for n in range(CRATES_A_FILE)
        )
        files[f"blocks/{block}.kdl"] = (
            f"class Block{block} extends=Entity {{\n{crates}    Crate probe {{ spin 1000 }}\n}}\n"
        )
    return files


class Editor:
    def __init__(self, server, root):
        self.server, self.root, self.count = server, root, 0

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def until(self, wanted):
        while True:
            size = int(self.server.stdout.readline().split(b":")[1])
            self.server.stdout.readline()
            if wanted(message := json.loads(self.server.stdout.read(size))):
                return message

    def request(self, method, **params):
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        return self.until(lambda message: message.get("id") == self.count)["result"]

    def replace(self, uri, line, start, end, text):
        """Returns once the diagnostics of the new text have come."""
        self.count += 1
        where = {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}
        self.send(
            method="textDocument/didChange",
            params={
                "textDocument": {"uri": uri, "version": self.count},
                "contentChanges": [{"range": where, "text": text}],
            },
        )
        self.until(lambda message: message.get("params", {}).get("version") == self.count)

    def type(self, name, text, anchor, letters):
        """The mean milliseconds of a keystroke's diagnostics, and of completion after it."""
        uri, before = (self.root / name).as_uri(), text[: text.index(anchor) + len(anchor)]
        self.send(method="textDocument/didOpen", params={"textDocument": {"uri": uri, "version": 0, "text": text}})
        line, column = before.count("\n"), len(before.rsplit("\n", 1)[-1])
        diagnostics = completion = 0
        self.replace(uri, line, column, column, "")
        for at, letter in enumerate(letters, column):
            began = time.perf_counter()
            self.replace(uri, line, at, at, letter)
            checked = time.perf_counter()
            self.request(
                "textDocument/completion", textDocument={"uri": uri}, position={"line": line, "character": at + 1}
            )
            diagnostics, completion = diagnostics + checked - began, completion + time.perf_counter() - checked
        self.replace(uri, line, column, column + len(letters), "")
        return diagnostics * 1000 / len(letters), completion * 1000 / len(letters)


def measure(binary, blocks):
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server,
    ):
        root, files, figures = Path(folder), world(blocks), {}
        (root / "blocks").mkdir()
        for name, text in files.items():
            (root / name).write_text(text)
        editor = Editor(server, root)
        editor.request("initialize", rootUri=root.as_uri(), capabilities={})
        editor.send(method="initialized", params={})
        for what, name, anchor, letters in TYPING:
            diagnostics, completion = zip(*(editor.type(name, files[name], anchor, letters) for _ in range(ROUNDS)))
            figures[f"diagnostics, typing {what}"] = statistics.median(diagnostics)
            figures[f"completion, typing {what}"] = statistics.median(completion)
        return figures


small, large = (measure(sys.argv[1], blocks) for blocks in (10, 1000))
print(f"{'ms a keystroke':46} {'10 files':>10} {'1,000 files':>12} {'ratio':>6}")
for row in sorted(small, key=lambda row: row[0] == "c"):
    print(f"{row:46} {small[row]:10.2f} {large[row]:12.2f} {large[row] / small[row]:6.2f}")
