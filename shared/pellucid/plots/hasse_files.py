"""A Hasse diagram as SVG, for a paper's figure, and as DOT, for Graphviz."""

import html
import re
import textwrap

from pellucid.plots.hasse import (
    INK,
    LABEL_LINE,
    LABEL_SIZE,
    LINE,
    WIDTH,
    Diagram,
    Edge,
    Node,
    badge_colour,
    label_lift,
    label_width,
    line_width,
)

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def hasse_svg(diagram: Diagram) -> str:
    caption = textwrap.wrap(diagram.summary, 150)
    width, height = WIDTH + 120, diagram.height + 44 + LABEL_LINE * len(caption)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="-60 -30 {width} {height}" font-family="sans-serif" font-size="{LABEL_SIZE}">',
            f'<rect x="-60" y="-30" width="{width}" height="{height}" fill="white"/>',
            *_legend(diagram),
            *(_line(diagram, edge) for edge in sorted(diagram.edges, key=lambda edge: edge.is_marked)),
            *map(_circle, diagram.nodes),
            *(_label(node) for node in diagram.nodes if node.label),
            *(
                _text(-46, diagram.height + LABEL_LINE * number, line, anchor="start")
                for number, line in enumerate(caption, 1)
            ),
            "</svg>\n",
        ]
    )


def hasse_dot(diagram: Diagram) -> str:
    nodes = [
        f"  c{node.concept} [label={_quoted(node.badge)}, xlabel={_quoted(*node.label)}, "
        f'tooltip={_quoted(*node.tooltip)}, width={node.diameter / 72:.2f}, fillcolor="{node.fill}", '
        f'color="{node.outline}", fontcolor="{INK}", peripheries={1 + node.is_marked}];'
        for node in diagram.nodes
    ]
    edges = [
        f"  c{edge.upper.concept} -> c{edge.lower.concept}{'' if edge.is_cover else ' [style=dotted]'};"
        for edge in diagram.edges
    ]
    return "\n".join(
        [
            "digraph lattice {",
            f'  graph [label={_quoted(diagram.summary)}, fontname="sans-serif", ranksep=0.7];',
            '  node [shape=circle, style=filled, fixedsize=true, fontname="sans-serif", fontsize=9];',
            f'  edge [dir=none, color="{LINE}"];',
            *nodes,
            *edges,
            "}\n",
        ]
    )


def _quoted(*lines: str) -> str:
    """Graphviz reads backslash escapes and character entities in strings."""
    escaped = (_xml(" ".join(line.splitlines())).replace("\\", "\\\\") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def _xml(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub("\ufffd", text))


def _text(x: float, y: float, text: str, colour: str = INK, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}" text-anchor="{anchor}">{_xml(text)}</text>'


def _legend(diagram: Diagram) -> list[str]:
    entries, x = [], -40.0
    for name, colour in diagram.colours.items():
        entries += [
            f'<circle cx="{x:.0f}" cy="-14" r="6" fill="{colour}"/>',
            _text(x + 11, -10, name, INK, "start"),
        ]
        x += label_width([name]) + 36
    return entries


def _line(diagram: Diagram, edge: Edge) -> str:
    dashes = "" if edge.is_cover else ' stroke-dasharray="2 3"'
    return (
        f'<path d="M{edge.upper.x:.1f} {edge.upper.y:.1f}L{edge.lower.x:.1f} {edge.lower.y:.1f}" '
        f'stroke="{INK if edge.is_marked else LINE}" '
        f'stroke-width="{line_width(diagram, edge.is_marked)}"{dashes}/>'
    )


def _circle(node: Node) -> str:
    def disc(radius: float, fill: str, outline: str) -> str:
        place = f'cx="{node.x:.1f}" cy="{node.y:.1f}" r="{radius:.1f}"'
        return f'<circle {place} fill="{fill}" stroke="{outline}" stroke-width="1.5"/>'

    tooltip = _xml("\n".join(node.tooltip))
    ring = disc(node.diameter / 2 + 6, "white", INK) if node.is_marked else ""
    badge = _text(node.x, node.y + 4, node.badge, badge_colour(node)) if node.badge else ""
    body = disc(node.diameter / 2, node.fill, node.outline)
    return f'<g id="c{node.concept}"><title>{tooltip}</title>{ring}{body}{badge}</g>'


def _label(node: Node) -> str:
    width, height = label_width(node.label), LABEL_LINE * len(node.label)
    top = node.y - label_lift(node) - height
    ground = (
        f'<rect x="{node.x - width / 2:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height}" '
        'fill="white" opacity="0.85"/>'
    )
    lines = (_text(node.x, top + LABEL_LINE * row + LABEL_SIZE, line) for row, line in enumerate(node.label))
    return ground + "".join(lines)
