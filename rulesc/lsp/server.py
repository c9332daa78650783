"""Follows the editor's files, and publishes their diagnostics."""

import asyncio
import gc
import os
import sys
import threading
from contextlib import suppress

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from rulesc.diagnostics import Diagnostic
from rulesc.editor.checking import Checker, Findings, subject_of
from rulesc.editor.index import Index
from rulesc.lsp.documents import Document, Documents, path_of
from rulesc.source import Span
from rulesc.version import VERSION

_WATCHED = "**/*.{rules,csv,tsv,md,yaml,yml,json}"
_STACK_BYTES = 64 * 1024 * 1024
_SWITCH_SECONDS = 0.0002
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Server(LanguageServer):
    """Its state belongs to the thread of the event loop."""

    def __init__(self) -> None:
        # Rules files are small, and pygls would count a form feed or U+2028 as a line break in a partial edit.
        super().__init__("rulesc", VERSION, types.TextDocumentSyncKind.Full)
        self.documents = Documents()
        self.was_shut_down = False
        self.published: dict[str, list[Diagnostic]] = {}
        """By URI."""
        self._checker = Checker(self._report)
        self._found: dict[str, list[Diagnostic]] = {}
        self._indexes: dict[str, Index] = {}

    def serve(self) -> int:
        """Gives the exit status."""
        # Rules may call themselves deeply, and a request must not queue behind a proof at every system call.
        threading.stack_size(_STACK_BYTES)
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()
        self.start_io()
        return 0 if self.was_shut_down else 1

    def index(self, document: Document) -> Index:
        path = document.source.name
        if path not in self._indexes:
            self._indexes[path] = Index(subject_of(path) or path, path, self.documents.unsaved())
        return self._indexes[path]

    def refresh(self, path: str | None = None) -> None:
        """Checks again what depends on a file, or everything."""
        self._loop = asyncio.get_running_loop()
        self._indexes.clear()
        jobs, unsaved = self._checker.jobs, self.documents.unsaved()
        subjects = {subject for each in self.documents.open.values() if (subject := subject_of(each.source.name))}
        for subject in jobs.keys() - subjects:
            self._checker.drop(subject)
            self._found.pop(subject, None)
            self._publish()
        own = path and subject_of(path)
        for subject in sorted(subjects, key=lambda each: each != own):
            if path is None or subject == own or subject not in jobs or jobs[subject].reads(path):
                self._checker.start(subject, unsaved)

    def stop_checking(self) -> None:
        for subject in list(self._checker.jobs):
            self._checker.drop(subject)

    def _report(self, findings: Findings) -> None:
        # The loop is closed if the editor has gone.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._accept, findings)

    def _accept(self, findings: Findings) -> None:
        if not findings.job.stale.is_set():
            self._found[findings.job.subject] = findings.diagnostics
            self._publish(findings.job.subject)
            # Left alone, the garbage of several checks would be collected in the middle of a later one.
            gc.collect()

    def _publish(self, checked: str | None = None) -> None:
        """Sends what has changed. The open files of the ruleset that was checked always get an answer."""
        by_uri: dict[str, dict[object, Diagnostic]] = {uri: {} for uri in self.published}
        answered = {each.uri for each in self._open_in(checked)} if checked else set()
        for subject, diagnostics in self._found.items():
            for each in diagnostics:
                each = self._in_a_file(each, subject)
                if self._is_current(each):
                    found = by_uri.setdefault(self.documents.uri(each.file), {})
                    found[each.span.start, each.code, each.message] = each
        for uri in sorted(by_uri.keys() | answered):
            diagnostics = list(by_uri.get(uri, {}).values())
            if uri in answered or diagnostics != self.published.get(uri, []):
                document = self.documents.at(path_of(uri))
                self.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(
                        uri, [self.diagnostic(each) for each in diagnostics], document.version if document else None
                    )
                )
                self.published[uri] = diagnostics
        self.published = {uri: each for uri, each in self.published.items() if each}

    def _open_in(self, subject: str) -> list[Document]:
        job = self._checker.jobs[subject]
        return [
            each
            for real, each in self.documents.open.items()
            if job.reads(real) or subject_of(each.source.name) == subject
        ]

    def _is_current(self, diagnostic: Diagnostic) -> bool:
        """Another ruleset that reads the same file may not have caught up with an edit yet."""
        document = self.documents.at(diagnostic.file)
        return not document or diagnostic.span.source.text in ("", document.source.text)

    def _in_a_file(self, diagnostic: Diagnostic, subject: str) -> Diagnostic:
        """A mistake in a folder, or in a file that is missing, is shown at the top of one that is open."""
        if os.path.isfile(diagnostic.file) or self.documents.at(diagnostic.file):
            return diagnostic
        shown = [diagnostic._replace(span=Span(each.source, 0, 0), fix=None) for each in self._open_in(subject)]
        return shown[0] if shown else diagnostic

    def diagnostic(self, found: Diagnostic) -> types.Diagnostic:
        return types.Diagnostic(
            self.documents.range(found.span),
            "\n".join(filter(None, [found.message, found.label, *found.notes, found.hint])),
            _SEVERITIES[found.severity],
            found.code,
            source="rulesc",
            tags=[types.DiagnosticTag.Unnecessary] if found.code == "unused-name" else None,
        )


def follow_files(server: Server) -> None:
    documents = server.documents

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        documents.codec = server.workspace.position_codec
        workspace = server.client_capabilities.workspace
        if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(_WATCHED)])
            watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([watch]))

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        server.refresh(documents.put(item.uri, item.version, item.text).source.name)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        item = params.text_document
        text = server.workspace.get_text_document(item.uri).source
        server.refresh(documents.put(item.uri, item.version, text).source.name)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        documents.close(params.text_document.uri)
        server.refresh(path_of(params.text_document.uri))

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        # For an editor that watches no files, this is the moment to notice what else has changed on disk.
        server.refresh()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
        is_one_edit = len(params.changes) == 1 and params.changes[0].type == types.FileChangeType.Changed
        server.refresh(path_of(params.changes[0].uri) if is_one_edit else None)

    @server.feature(types.SHUTDOWN)
    def shut_down(params: None) -> None:
        server.was_shut_down = True
        server.stop_checking()
