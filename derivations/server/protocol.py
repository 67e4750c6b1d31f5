"""The process that the editor talks to. It keeps the open texts, and leaves all mathematics to its worker."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from derivations.documents.files import LATEX, MARKDOWN
from derivations.running.run import Options
from derivations.server import showing
from derivations.server.messages import FilesChanged, Fix, Report, Span, Tip, Topic, Version
from derivations.server.positions import Positions
from derivations.server.supervisor import Supervisor

STATUS = "$/derivations/status"  # for a client with the experimental capability `derivationsStatus`
SUFFIXES = {"markdown": ".md", "quarto": ".qmd", "rmd": ".rmd", "mdx": ".mdx"}
SUFFIXES |= dict.fromkeys(("latex", "tex", "plaintex"), ".tex")
_HANDLERS: list[tuple[str, object, Callable[..., Any]]] = []


def serve(options: Options) -> int:
    """The exit status is 0 if the editor asked for a shutdown first. Only the protocol keeps the standard streams."""
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies, open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        server = Server(options)
        try:
            server.start_io(requests, replies)
        finally:
            server.supervisor.stop()
    return 0 if server.is_shut_down else 1


class Buffer:
    """An open document."""

    def __init__(self, path: Path, has_file: bool, positions: Positions) -> None:
        self.path, self.has_file, self.positions = path, has_file, positions
        self.version = self.revision = 0  # the editor's number and our own
        self.report: Report | None = None  # the latest, which may be of an earlier revision
        self.published: tuple[int | None, list[types.Diagnostic]] = (None, [])  # for which revision
        self.changed = asyncio.Event()

    def wake(self) -> None:
        self.changed.set()
        self.changed.clear()


class Server(LanguageServer):
    def __init__(self, options: Options) -> None:
        super().__init__("derivations", version("derivations"), types.TextDocumentSyncKind.Full)
        self.supervisor = Supervisor(options, self.accept)
        self.buffers: dict[str, Buffer] = {}
        self.revisions = count(1)
        self.is_shut_down = False
        for method, method_options, handler in _HANDLERS:
            self.feature(method, method_options)(handler)

    def client_has(self, capability: str) -> Any:
        with suppress(AttributeError):  # any part of the way may be left out
            return attrgetter(capability)(self.client_capabilities)

    def positions(self, text: str) -> Positions:
        return Positions(text, self.workspace.position_codec)

    def revise(self, uri: str, number: int) -> None:
        buffer = self.buffers[uri]
        buffer.version, buffer.revision = number, next(self.revisions)
        self.supervisor.change(Version(uri, buffer.revision, buffer.path, buffer.has_file, buffer.positions.text))

    def accept(self, report: Report) -> None:
        buffer = self.buffers.get(report.uri)
        if buffer is None or report.revision != buffer.revision:
            return
        earlier, buffer.report = buffer.report, report
        diagnostics = [showing.diagnostic(notice, buffer.positions) for notice in report.notices]
        if diagnostics != buffer.published[1] or (report.stage != "working" and buffer.published[0] != report.revision):
            buffer.published = report.revision, diagnostics
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(report.uri, diagnostics, buffer.version)
            )
        buffer.wake()
        if report.badges != (earlier.badges if earlier else ()) and self.client_has(_REFRESHES):
            self.workspace_inlay_hint_refresh(None)
        if isinstance(wishes := self.client_capabilities.experimental, dict) and wishes.get("derivationsStatus"):
            self.protocol.notify(STATUS, {"uri": report.uri, "version": buffer.version, "stage": report.stage})

    async def ask(self, uri: str, revision: int, topic: Topic, span: Span) -> object:
        """None if the text has changed meanwhile."""
        answer = await self.supervisor.ask(uri, revision, topic, span)
        return answer if uri in self.buffers and self.buffers[uri].revision == revision else None


_REFRESHES = "workspace.inlay_hint.refresh_support"


def _on(method: str, options: object = None) -> Callable[[Callable[..., Any]], None]:
    return lambda handler: _HANDLERS.append((method, options, handler))


@_on(types.INITIALIZE)
def _initialize(server: Server, params: types.InitializeParams) -> None:
    server.supervisor.start()


@_on(types.SHUTDOWN)
def _shut_down(server: Server, params: None) -> None:
    server.is_shut_down = True
    server.supervisor.stop()


@_on(types.TEXT_DOCUMENT_DID_OPEN)
def _open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if found := _path(item, Path(server.workspace.root_path or "")):
        server.buffers[item.uri] = Buffer(*found, server.positions(item.text))
        server.revise(item.uri, item.version)


def _path(item: types.TextDocumentItem, workspace: Path) -> tuple[Path, bool] | None:
    """And whether that is its file. Without a suffix that tells its format, it has that of its language."""
    path = Path(to_fs_path(item.uri) or "")
    if path.suffix.lower() in (*MARKDOWN, *LATEX):
        return path.absolute(), True
    if path.suffix.lower() not in ("", ".txt") or item.language_id not in SUFFIXES:
        return None
    return ((path if path.name else workspace / "untitled").absolute().with_suffix(SUFFIXES[item.language_id])), False


@_on(types.TEXT_DOCUMENT_DID_CHANGE)
def _change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if buffer := server.buffers.get(uri):
        buffer.positions = server.positions(server.workspace.get_text_document(uri).source)
        server.revise(uri, params.text_document.version)


@_on(types.TEXT_DOCUMENT_DID_CLOSE)
def _close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    if buffer := server.buffers.pop(uri, None):
        buffer.wake()
        server.supervisor.close(uri)
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))


@_on(types.TEXT_DOCUMENT_DID_SAVE)
def _save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    server.supervisor.send(FilesChanged())


@_on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _files_changed(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    server.supervisor.send(FilesChanged())


@_on(types.TEXT_DOCUMENT_INLAY_HINT)
async def _hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    """A client that cannot be told to ask again waits for them all."""
    while buffer := server.buffers.get(params.text_document.uri):
        report = buffer.report
        if (
            report
            and report.revision == buffer.revision
            and (report.stage == "settled" or server.client_has(_REFRESHES))
        ):
            start, end = buffer.positions.span(params.range)
            return [showing.hint(badge, buffer.positions) for badge in report.badges if start <= badge.point <= end]
        await buffer.changed.wait()
    return []


async def _tip(server: Server, uri: str, position: types.Position) -> Tip | None:
    if (buffer := server.buffers.get(uri)) is None:
        return None
    point = buffer.positions.point(position)
    return cast(Tip | None, await server.ask(uri, buffer.revision, "tip", (point, point)))


@_on(types.TEXT_DOCUMENT_HOVER)
async def _hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    uri, formats = params.text_document.uri, server.client_has("text_document.hover.content_format") or ()
    tip = await _tip(server, uri, params.position)
    return showing.hover(tip, server.buffers[uri].positions, types.MarkupKind.Markdown in formats) if tip else None


@_on(types.TEXT_DOCUMENT_DEFINITION)
async def _definition(server: Server, params: types.DefinitionParams) -> types.Location | None:
    uri = params.text_document.uri
    tip = await _tip(server, uri, params.position)
    if not (tip and tip.source):
        return None
    return types.Location(uri, server.buffers[uri].positions.range((tip.source, tip.source)))


@_on(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix], resolve_provider=True))
async def _actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    """An edit that takes time to find waits until it is chosen, or at least until the user asks for the list."""
    uri, context = params.text_document.uri, params.context
    buffer = server.buffers.get(uri)
    if buffer is None or not {"", types.CodeActionKind.QuickFix.value}.intersection(context.only or [""]):
        return []
    resolves = "edit" in (server.client_has("text_document.code_action.resolve_support.properties") or ())
    is_quick = resolves or context.trigger_kind == types.CodeActionTriggerKind.Automatic
    span = buffer.positions.span(params.range)
    fixes = await server.ask(uri, buffer.revision, "fixes" if is_quick else "all fixes", span)
    action = partial(_action, server, uri, list(context.diagnostics))
    return [action(fix) for fix in cast(list[Fix], fixes or []) if fix.edits or (resolves and fix.edits is None)]


@_on(types.CODE_ACTION_RESOLVE)
async def _resolve(server: Server, action: types.CodeAction) -> types.CodeAction:
    if action.edit or not action.data:
        return action
    uri, revision, (start, end) = action.data
    fixes = await server.ask(uri, revision, "all fixes", (tuple(start), tuple(end)))
    for fix in cast(list[Fix], fixes or []):
        if fix.title == action.title and fix.edits:
            return _action(server, uri, list(action.diagnostics or ()), fix)
    why = "no directives were found that keep every verdict" if fixes else "the text has changed; choose the fix again"
    server.window_show_message(types.ShowMessageParams(types.MessageType.Info, f"derivations: {why}"))
    return action


def _action(server: Server, uri: str, diagnostics: list[types.Diagnostic], fix: Fix) -> types.CodeAction:
    buffer = server.buffers[uri]
    positions = buffer.positions
    own = [each for each in diagnostics if each.source == "derivations" and each.range == positions.range(fix.span)]
    action = types.CodeAction(fix.title, types.CodeActionKind.QuickFix, own or None, fix.preferred or None)
    edits = [types.TextEdit(positions.range(at), new.replace("\n", positions.line_end)) for at, new in fix.edits or ()]
    if not edits:
        action.data = [uri, buffer.revision, fix.span]
    elif server.client_has("workspace.workspace_edit.document_changes"):  # which the editor refuses if they are stale
        document = types.OptionalVersionedTextDocumentIdentifier(uri, buffer.version)
        action.edit = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])
    else:
        action.edit = types.WorkspaceEdit({uri: edits})
    return action
