"""Answers the editor's requests. pygls turns an exception in any of these into an error response."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from rulesc.diagnostics import RulesError, clipped
from rulesc.editor.checking import subject_of
from rulesc.editor.completion import complete
from rulesc.editor.hover import Note, hover
from rulesc.editor.index import place_of
from rulesc.editor.outline import Item, outline
from rulesc.loader.files import suffix_of
from rulesc.lsp.documents import Document, path_of
from rulesc.lsp.server import Server, follow_files
from rulesc.output.formatted import formatted
from rulesc.source import Span
from rulesc.syntax.highlight import highlight

# The protocol's two lists of kinds have these names in common.
_KINDS = {
    "rule": "Function",
    "function": "Function",
    "table": "Struct",
    "enum": "Enum",
    "member": "EnumMember",
    "sheet": "Class",
    "type": "Class",
    "field": "Field",
    "modifier": "Operator",
    "constant": "Constant",
    "character": "Constant",
    "claim": "Event",
    "ruleset": "Module",
    "keyword": "Keyword",
}
_TOKENS = {
    "comment": "comment",
    "keyword": "keyword",
    "dice": "macro",
    "number": "number",
    "text": "string",
    "declaration": "function",
    "name": "variable",
    "header": "property",
    "row": "enumMember",
}
_TOKEN_TYPES = [*_TOKENS.values(), "type"]


def language_server() -> Server:
    server = Server()
    follow_files(server)
    for method, answer, options in (
        (types.TEXT_DOCUMENT_HOVER, _hover, None),
        (types.TEXT_DOCUMENT_COMPLETION, _completion, types.CompletionOptions(trigger_characters=["."])),
        (types.TEXT_DOCUMENT_DEFINITION, _definition, None),
        (types.TEXT_DOCUMENT_REFERENCES, _references, None),
        (types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _symbols, None),
        (types.TEXT_DOCUMENT_FORMATTING, _formatting, None),
        (types.TEXT_DOCUMENT_CODE_ACTION, _fixes, types.CodeActionOptions([types.CodeActionKind.QuickFix])),
        (types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _tokens, types.SemanticTokensLegend(_TOKEN_TYPES, [])),
    ):
        # pygls passes the server to a handler whose first parameter is called `ls`.
        server.feature(method, options)(answer)
    return server


def _document(ls: Server, named: types.TextDocumentIdentifier) -> Document | None:
    return ls.documents.at(path_of(named.uri))


def _rules_file(ls: Server, named: types.TextDocumentIdentifier) -> Document | None:
    document = _document(ls, named)
    return document if document and suffix_of(document.source.name) == ".rules" else None


def _able(ls: Server, *path: str) -> object:
    """One of the client's capabilities for text documents, any level of which may be left out."""
    found: object = ls.client_capabilities.text_document
    for name in path:
        found = getattr(found, name, None)
    return found


def _markup(note: Note, formats: object) -> types.MarkupContent:
    if isinstance(formats, Sequence) and types.MarkupKind.Markdown in formats:
        return types.MarkupContent(types.MarkupKind.Markdown, note.as_markdown())
    return types.MarkupContent(types.MarkupKind.PlainText, note.as_text())


def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    if not (document := _document(ls, params.text_document)):
        return None
    found = hover(ls.index(document), ls.documents.offset(document, params.position))
    return found and types.Hover(_markup(found[1], _able(ls, "hover", "content_format")), ls.documents.range(found[0]))


def _completion(ls: Server, params: types.CompletionParams) -> list[types.CompletionItem]:
    if not (document := _rules_file(ls, params.text_document)):
        return []
    source, offset = document.source, ls.documents.offset(document, params.position)
    replaced, words = complete(subject_of(source.name) or source.name, source, offset, ls.documents.unsaved())
    place, formats = ls.documents.range(replaced), _able(ls, "completion", "completion_item", "documentation_format")
    return [
        types.CompletionItem(
            word.name.strip(),
            kind=types.CompletionItemKind[_KINDS.get(word.kind, "Variable")],
            detail=note.signature or None,
            documentation=_markup(note._replace(signature=""), formats) if note.prose or note.figures else None,
            sort_text=f"{rank:06}",
            text_edit=types.TextEdit(place, word.name),
        )
        for rank, (word, note) in enumerate(words)
    ]


def _definition(ls: Server, params: types.DefinitionParams) -> types.Location | None:
    if not (document := _document(ls, params.text_document)):
        return None
    span = ls.index(document).definition_at(ls.documents.offset(document, params.position))
    return ls.documents.location(span) if span else None


def _references(ls: Server, params: types.ReferenceParams) -> list[types.Location]:
    if not (document := _document(ls, params.text_document)):
        return []
    index = ls.index(document)
    mention = index.mention_at(ls.documents.offset(document, params.position))
    if not mention or not (definition := index.definition(mention.meaning)):
        return []
    # Any other ruleset that is open may extend this one.
    one_each = {subject_of(each.source.name): each for each in (*ls.documents.open.values(), document)}
    found = {
        place_of(each.span): each.span
        for other in one_each.values()
        for each in ls.index(other).mentions_of(definition)
        if params.context.include_declaration or not each.is_definition
    }
    return [ls.documents.location(found[place]) for place in sorted(found)]


def _symbols(
    ls: Server, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    def kind(item: Item) -> types.SymbolKind:
        return types.SymbolKind[_KINDS.get(item.kind, "Variable")]

    def symbol(item: Item) -> types.DocumentSymbol:
        whole, name = ls.documents.range(item.span), ls.documents.range(item.name_span)
        return types.DocumentSymbol(
            item.name, kind(item), whole, name, item.detail, children=[symbol(each) for each in item.children]
        )

    document = _rules_file(ls, params.text_document)
    items = outline(document.source) if document else []
    if _able(ls, "document_symbol", "hierarchical_document_symbol_support"):
        return [symbol(each) for each in items]
    return [
        types.SymbolInformation(location=ls.documents.location(each.span), name=each.name, kind=kind(each))
        for each in items
    ]


def _formatting(ls: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    if not (document := _rules_file(ls, params.text_document)):
        return []
    try:
        text = formatted(document.written)
    except RulesError:
        # The diagnostics already say why, and saving must not raise a dialog.
        return []
    whole = types.Range(types.Position(0, 0), ls.documents.range(document.source.whole()).end)
    return [] if text == document.written else [types.TextEdit(whole, text)]


def _fixes(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    if not (document := _document(ls, params.text_document)):
        return []
    actions = []
    for found in ls.published.get(document.uri, ()):
        place = ls.documents.range(found.span)
        is_asked = place.start.line <= params.range.end.line and params.range.start.line <= place.end.line
        # A fix for an earlier version would land in the wrong place.
        if found.fix is not None and is_asked and found.span.source.text == document.source.text:
            old, new = clipped(found.span.text), clipped(found.fix)
            title = f"Change `{old}` to `{new}`" if old and new else f"Insert `{new}`" if new else f"Remove `{old}`"
            edit = types.WorkspaceEdit({document.uri: [types.TextEdit(place, found.fix)]})
            actions.append(
                types.CodeAction(title, types.CodeActionKind.QuickFix, [ls.diagnostic(found)], True, edit=edit)
            )
    return actions


def _tokens(ls: Server, params: types.SemanticTokensParams) -> types.SemanticTokens:
    document = _rules_file(ls, params.text_document)
    data: list[int] = []
    latest = types.Position(0, 0)
    for span, token_type in _coloured(document) if document else ():
        place = ls.documents.range(span)
        start, lines = place.start, place.start.line - latest.line
        column = start.character - (0 if lines else latest.character)
        data += [lines, column, place.end.character - start.character, _TOKEN_TYPES.index(token_type), 0]
        latest = start
    return types.SemanticTokens(data)


def _coloured(document: Document) -> Iterator[tuple[Span, str]]:
    """From this file alone, so that colours never wait for a check."""
    source = document.source
    declared = {
        item.name: {"rule": "function", "modifier": "function", "constant": "variable"}.get(item.kind, "type")
        for item in outline(source)
        if item.kind != "broken"
    }
    for start, end, kind in highlight(source.text):
        span, token_type = Span(source, start, end), _TOKENS[kind]
        if kind == "declaration":
            token_type = declared.get(span.text, token_type)
        elif kind == "name" and source.text.startswith("(", end):
            token_type = "function"
        elif kind == "name" and declared.get(span.text) == "type" and source.text[start - 1] != ".":
            token_type = "type"
        yield span, token_type
