"""Take from a whole program only what one kernel needs. NVRTC compiles no host code.

All else is blanked, so every line keeps its number.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from cornerturn.source.syntax import (
    Edit,
    Syntax,
    blank,
    declared_name,
    edited,
    field,
    head_of,
    names_in,
    parse,
    text_of,
    walk,
)
from cornerturn.source.unit import Unit

OURS = "cornerturn_"  # the start of every name that the package adds to a source
_ON_DEVICE = {"__global__", "__device__", "__constant__", "__shared__", "__managed__", "constexpr"}
_CONTAINERS = {"translation_unit", "namespace_definition", "declaration_list"}
_CONTAINERS |= {"linkage_specification", "preproc_if", "preproc_ifdef", "preproc_else"}
_CONTAINERS |= {"preproc_elif", "preproc_elifdef"}
_HOST_TYPES = {"string", "vector", "map", "complex"}
_TYPES = {"struct_specifier", "class_specifier", "union_specifier", "enum_specifier"}
_DECLARATIONS = {"function_definition", "declaration", "template_declaration", "type_definition"}
_DECLARATIONS |= {"alias_declaration", "using_declaration", "namespace_alias_definition", *_TYPES}
_DECLARATIONS |= {"template_instantiation", "static_assert_declaration"}


class _Item(NamedTuple):
    """A declaration outside any function. It stays if one of its `names` is wanted."""

    node: Node
    names: set[str]
    on_device: bool


def device_code(unit: Unit, entry: str, exists: Callable[[str], bool]) -> tuple[Unit, list[str]]:
    """The unit, cut down for `entry`, and the `"name"` or `<name>` of each header left out."""
    files = unit.files
    macros: dict[str, set[str]] = {}
    for macro in (each for parsed in files for each in parsed.macros):
        macros.setdefault(text_of(field(macro, "name")), set()).update(names_in(macro))
    qualifiers = _ON_DEVICE | {name for name in macros if _says_device(name, files)}
    items = [[_item(node, qualifiers) for node in _declarations(each.root)] for each in files]
    everything = [item for each in items for item in each]
    on_device = {name for item in everything if item.on_device for name in item.names}

    wanted = names_in(parse(f"auto _ = {entry};".encode())) | {"operator"}
    wanted |= {name for name in on_device if name.startswith(OURS)}
    wanted |= {name for parsed in files for tree in parsed.hidden for name in names_in(tree)}
    called: set[str] = set()
    kept: set[Node] = set()
    while True:
        before = len(wanted), len(kept)
        wanted |= {name for macro in wanted & macros.keys() for name in macros[macro]}
        for node, names, is_device in everything:
            # A host function that the kernel calls stays, for the compiler to say so.
            if node not in kept and names & (wanted if is_device else called - on_device):
                kept.add(node)
                hosts = list(_host_methods(node, qualifiers))
                for part in _without(node, hosts):
                    wanted |= names_in(part)
                    called |= {text_of(field(e, "function")) for e in walk(part)} - _BUILT_IN
        if before == (len(wanted), len(kept)):
            break

    missing, texts = [], []
    for parsed, own in zip(files, items):
        edits = [blank(parsed.code, *_span(item.node)) for item in own if item.node not in kept]
        edits += [edit for item in own if item.node in kept for edit in _for_both(item.node)]
        methods = (
            m for item in own if item.node in kept for m in _host_methods(item.node, qualifiers)
        )
        edits += [blank(parsed.code, method.start_byte, method.end_byte) for method in methods]
        for path in parsed.includes:
            name = text_of(path)[1:-1]
            if path.prev_sibling and name not in dict(unit.headers) and not exists(name):
                edits.append(blank(parsed.code, path.prev_sibling.start_byte, path.end_byte))
                missing.append(text_of(path))
        texts.append(edited(parsed.code, edits).decode())
    return Unit(texts[0], tuple(zip(dict(unit.headers), texts[1:]))), missing


_BUILT_IN = {"min", "max", "abs"}  # which programs often define again for the host


def _host_methods(node: Node, qualifiers: set[str]) -> Iterator[Node]:
    """The member functions that have a body, and are not the device's."""
    for members in (each for each in walk(node) if each.type == "field_declaration_list"):
        for member in members.named_children:
            inner = member.named_children[-1] if member.type == "template_declaration" else member
            if field(inner, "body") and not head_of(inner) & qualifiers:
                yield member


def _without(node: Node, holes: list[Node]) -> Iterator[Node]:
    """The largest parts of `node` that hold none of `holes`."""
    if not any(node.start_byte <= hole.start_byte < node.end_byte for hole in holes):
        yield node
    elif node not in holes:
        for child in node.children:
            yield from _without(child, holes)


def _for_both(node: Node) -> Iterator[Edit]:
    """NVRTC refuses even a `constexpr` function unless it is marked as the device's."""
    for function in (each for each in walk(node) if each.type == "function_definition"):
        if head_of(function) & _ON_DEVICE == {"constexpr"}:
            yield function.start_byte, function.start_byte, b"__device__ "


def _says_device(macro: str, files: list[Syntax]) -> bool:
    """Is it a stand-in for `__device__` or `__global__`, or a maker of such functions?"""
    values = (
        text_of(field(each, "value"))
        for parsed in files
        for each in parsed.macros
        if text_of(field(each, "name")) == macro
    )
    return any(_ON_DEVICE & set(value.replace("\\", " ").split()) for value in values)


def _declarations(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type in _CONTAINERS:
            yield from _declarations(child)
        elif child.type in _DECLARATIONS:
            yield child


def _span(node: Node) -> tuple[int, int]:
    """`extern "C"` goes with the one declaration that it is on."""
    whole = node.parent if node.parent and node.parent.type == "linkage_specification" else node
    return whole.start_byte, whole.end_byte


def _item(node: Node, qualifiers: set[str]) -> _Item:
    inner = node.named_children[-1] if node.type == "template_declaration" else node
    declarators = inner.children_by_field_name("declarator")
    types = [each for each in (inner, field(inner, "type")) if each and field(each, "body")]
    types = [each for each in types if each.type in _TYPES]
    enumerators = [e for each in types for e in walk(each) if e.type == "enumerator"]
    named = [*declarators, *types, *enumerators] or [inner]
    names = {text_of(declared_name(each)) for each in named} - {""}
    if inner.type == "using_declaration":
        is_directive = any(child.type == "namespace" for child in inner.children)
        return _Item(node, names_in(inner) - {"std"} if not is_directive else {"operator"}, True)
    head = head_of(inner)
    if "operator" in head:
        names.add("operator")
    if inner.type == "function_definition":
        return _Item(node, names, bool(head & qualifiers))
    is_function = any(each.type == "function_declarator" for each in declarators)
    is_host_state = inner.type == "declaration" and not types and not head & qualifiers
    if is_host_state and (is_function or "const" not in head or head & _HOST_TYPES):
        return _Item(node, names if is_function else set(), False)
    return _Item(node, names, True)
