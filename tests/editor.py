"""An editor for the language server: a real client over its standard streams, whose calls wait for their answers."""

import asyncio
import re
import sys
import time
from collections import defaultdict
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from derivations.server.protocol import STATUS

COMMAND = (sys.executable, "-m", "derivations")
PATIENCE = 120  # seconds, after which the server is taken to hang
WHOLE = types.Range(types.Position(0, 0), types.Position(10**6, 0))
UNIT_BYTES = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def capabilities(encoding):
    return types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        workspace=types.WorkspaceClientCapabilities(
            inlay_hint=types.InlayHintWorkspaceClientCapabilities(refresh_support=True),
            workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True),
        ),
        text_document=types.TextDocumentClientCapabilities(
            hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown]),
            code_action=types.CodeActionClientCapabilities(
                resolve_support=types.ClientCodeActionResolveOptions(["edit"])
            ),
        ),
    )


class Editor:
    """A `plain` one declares no capability of the protocol."""

    def __init__(self, folder, *options, command=COMMAND, encoding="utf-16", plain=False):
        self.folder, self.encoding = Path(folder), encoding
        self.texts, self.versions = {}, defaultdict(int)
        self.published, self.stages = {}, {}  # the latest diagnostics; and when the latest version reached each stage
        self.refreshes, self.messages = 0, []
        self.loop, self.client = asyncio.new_event_loop(), LanguageClient("editor", "1")
        self.heard = asyncio.Event()
        self._listen()
        self.run(self.client.start_io(*command, "lsp", "--stdio", *options, cwd=folder))
        self.process = self.client._server
        able = types.ClientCapabilities() if plain else capabilities(encoding)
        able.experimental = {"derivationsStatus": True}
        self.offer = self.request("initialize", types.InitializeParams(able, root_uri=self.folder.as_uri()))
        self.notify("initialized", types.InitializedParams())

    def _listen(self):
        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published[params.uri] = list(params.diagnostics)
            self.heard.set()

        @self.client.feature(STATUS)
        def status(params):
            if params.version == self.versions[params.uri]:
                self.stages[params.uri].setdefault(params.stage, time.perf_counter())
            self.heard.set()

        @self.client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)
        def refresh(params):
            self.refreshes += 1

        @self.client.feature(types.WINDOW_SHOW_MESSAGE)
        def shown(params):
            self.messages.append(params.message)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        try:
            if self.process.returncode is None:
                self.request("shutdown", None)
                self.notify("exit", None)
            self.errors = self.run(self.process.stderr.read()).decode()
            self.run(self.client.stop())
        finally:
            if self.process.returncode is None:
                self.process.kill()
            self.loop.close()

    def run(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, PATIENCE))

    def request(self, method, params):
        async def asked():
            return await self.client.protocol.send_request_async(method, params)

        return self.run(asked())

    def notify(self, method, params):
        self.client.protocol.notify(method, params)

    def until(self, condition):
        async def waited():
            while not condition():
                self.heard.clear()
                await self.heard.wait()

        self.run(waited())

    def pause(self, seconds):
        self.run(asyncio.sleep(seconds))

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def send(self, name, text, language="markdown"):
        """Opens a document, or changes it."""
        uri = self.uri(name)
        self.versions[uri] += 1
        if uri in self.texts:
            document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
            changes = [types.TextDocumentContentChangeWholeDocument(text)]
            self.notify("textDocument/didChange", types.DidChangeTextDocumentParams(document, changes))
        else:
            item = types.TextDocumentItem(uri, language, self.versions[uri], text)
            self.notify("textDocument/didOpen", types.DidOpenTextDocumentParams(item))
        self.texts[uri], self.stages[uri] = text, {}

    def settled(self, name):
        """Its diagnostics."""
        self.until(lambda: "settled" in self.stages[self.uri(name)])
        return self.published[self.uri(name)]

    def write(self, name, text, language="markdown"):
        self.send(name, text, language)
        return self.settled(name)

    def close(self, name):
        del self.texts[self.uri(name)]
        self.notify("textDocument/didClose", types.DidCloseTextDocumentParams(self.document(name)))

    def position(self, name, offset):
        lines = re.split(r"\r\n|\r|\n", self.texts[self.uri(name)][:offset])
        codec, size = UNIT_BYTES[self.encoding]
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)

    def offset(self, name, position):
        text, (codec, size) = self.texts[self.uri(name)], UNIT_BYTES[self.encoding]
        start = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))][position.line]
        return start + len(text[start:].encode(codec)[: position.character * size].decode(codec))

    def at(self, name, words):
        """The position of the `|` in some words of the text."""
        return self.position(name, self.texts[self.uri(name)].index(words.replace("|", "")) + words.index("|"))

    def covered(self, name, range):
        return self.texts[self.uri(name)][self.offset(name, range.start) : self.offset(name, range.end)]

    def hints(self, name, range=WHOLE):
        return list(self.request("textDocument/inlayHint", types.InlayHintParams(self.document(name), range)))

    def hover(self, name, words):
        found = self.request("textDocument/hover", types.HoverParams(self.document(name), self.at(name, words)))
        return found and found.contents.value

    def actions(self, name, words):
        at, context = self.at(name, words), types.CodeActionContext(self.published.get(self.uri(name), []))
        params = types.CodeActionParams(self.document(name), types.Range(at, at), context)
        return {action.title: action for action in self.request("textDocument/codeAction", params)}

    def apply(self, name, action):
        """The diagnostics afterwards."""
        edit = action.edit or self.request("codeAction/resolve", action).edit
        text = self.texts[uri := self.uri(name)]
        for each in reversed(edit.changes[uri] if edit.changes else edit.document_changes[0].edits):
            text = (
                text[: self.offset(name, each.range.start)] + each.new_text + text[self.offset(name, each.range.end) :]
            )
        return self.write(name, text)
