"""A model's SVG diagram, rebuilt from the shapes and attributes that can neither run nor load anything."""

import re
from xml.etree import ElementTree

MAX_CHARACTERS = 100_000
MAX_DEPTH = 20

_SHAPES = {"rect", "circle", "ellipse", "line", "polyline", "polygon", "path"}
_ELEMENTS = _SHAPES | {"svg", "g", "defs", "marker", "text", "tspan"}
_ATTRIBUTE = re.compile(
    r"id|[cdr]?[xy][12]?|r|d|points|width|height|viewBox|transform|orient|ref[XY]|marker(Width|Height|Units|-\w+)"
    r"|(fill|stroke|font)(-[a-z]+)?|opacity|text-anchor|dominant-baseline"
)
_VALUE = re.compile(r"url\(#[\w-]+\)|(?!.*url)[\w\s#%.,()'+-]*", re.I | re.S)


def sanitised(svg: str) -> tuple[bytes, str]:
    """The safe diagram and the text in it. Raises ValueError if it is no diagram."""
    if len(svg) > MAX_CHARACTERS or re.search("<!(?!--)", svg):
        raise ValueError(f"The SVG must have under {MAX_CHARACTERS} characters, and no DOCTYPE or CDATA.")
    try:
        root = _rebuilt(ElementTree.fromstring(svg.strip()), 0)
    except ElementTree.ParseError as error:
        raise ValueError(f"The SVG is not well-formed: {error}.") from error
    if root is None or root.tag != "svg" or not any(part.tag in _SHAPES for part in root.iter()):
        raise ValueError("The SVG is empty: it has no shapes.")
    root.set("xmlns", "http://www.w3.org/2000/svg")
    return ElementTree.tostring(root), " ".join(" ".join(root.itertext()).split())


def _rebuilt(element: ElementTree.Element, depth: int) -> ElementTree.Element | None:
    tag = element.tag.rpartition("}")[2]
    if tag not in _ELEMENTS or depth > MAX_DEPTH:
        return None
    styles = re.findall(r"([\w-]+)\s*:\s*([^;]*)", element.get("style", ""))
    given = element.attrib | dict(styles)
    copy = ElementTree.Element(tag, {k: v for k, v in given.items() if _ATTRIBUTE.fullmatch(k) and _VALUE.fullmatch(v)})
    if tag == "svg" or "font-family" in copy.attrib:
        copy.set("font-family", "DejaVu Sans, Helvetica, Libertinus Serif")  # The last comes with Typst.
    copy.text, copy.tail = element.text, element.tail
    copy.extend(child for part in element if (child := _rebuilt(part, depth + 1)) is not None)
    return copy


def converted(svg: bytes) -> dict[str, bytes]:
    """The diagram by file type."""
    import typst

    source = b"#set page(width: 390pt, height: auto, margin: 2pt)\n#image(bytes(sys.inputs.svg), width: 100%)"
    try:
        made = {
            kind: typst.compile(source, format=kind, ppi=200, sys_inputs={"svg": svg.decode()})
            for kind in ("pdf", "png")
        }
    except typst.TypstError as error:
        raise ValueError(f"The SVG cannot be drawn: {error}.") from error
    return {"svg": svg, **made}
