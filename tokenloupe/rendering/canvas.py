"""Draw text and chips into an SVG that is cropped to them. Text is always escaped, and stays text."""

from html import escape

from tokenloupe.core.wording import visible
from tokenloupe.rendering import style
from tokenloupe.rendering.chips import Chip
from tokenloupe.rendering.layout import is_right_to_left
from tokenloupe.rendering.style import PIECE_SIZE, SMALL_SIZE, text_width

PIECE_HEIGHT, LANE_HEIGHT = 30, 21
_MARGIN = 6
_DASHES = {"dashed": ' stroke-dasharray="5 3"', "dotted": ' stroke-dasharray="2 3"'}


class Canvas:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._right = self._bottom = 0.0

    def text(
        self, text: str, x: float, top: float, *, anchor: str = "start", ink: str = style.MUTED, is_bold: bool = False
    ) -> None:
        """One line of small print."""
        if text:
            weight = ' font-weight="600"' if is_bold else ""
            attributes = f'font-size="{SMALL_SIZE}" text-anchor="{anchor}" fill="{ink}"{weight}'
            self._write(text, x, top + 15, attributes)
            reach = {"start": 1, "middle": 0.5, "end": 0}[anchor] * text_width(text, SMALL_SIZE)
            self._cover(x + reach, top + LANE_HEIGHT)

    def box(self, x: float, top: float, width: float, height: float, attributes: str) -> None:
        self._parts.append(f'<rect x="{x:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}" {attributes}/>')
        self._cover(x + width, top + height)

    def chip(
        self,
        chip: Chip,
        x: float,
        top: float,
        width: float,
        lanes: list[str] | None = None,
        token_id: int | None = None,
    ) -> None:
        look, middle = style.style_of(chip), x + width / 2
        self._parts.append("<g>" if token_id is None else f'<g data-token-id="{token_id}">')
        thickness = 2 if look.outline else 0.75
        edge = f'stroke="{look.edge}" stroke-width="{thickness}"{_DASHES.get(look.outline, "")}'
        inset = thickness / 2
        self.box(
            x + inset, top + inset, width - thickness, PIECE_HEIGHT - thickness, f'rx="5" fill="{look.fill}" {edge}'
        )
        weight = ' font-weight="600"' if look.is_bold else ""
        self._write(
            chip.text, middle, top + 21, f'font-size="{PIECE_SIZE}" text-anchor="middle" fill="{look.ink}"{weight}'
        )
        # Lines, since slide programs drop text-decoration.
        if look.is_struck:
            self.box(x + 4, top + PIECE_HEIGHT / 2, width - 8, 1.5, f'fill="{look.ink}"')
        if chip.underlined:
            self.box(x, top + PIECE_HEIGHT + 1, width, 3, f'fill="{style.INK}"')
        if chip.starts_completion:
            self.box(x - 3, top - 3, 3, PIECE_HEIGHT + 6, f'class="boundary" fill="{style.ACCENT}"')
        for number, text in enumerate(chip.under):
            lane_top = top + PIECE_HEIGHT + number * LANE_HEIGHT
            if lanes and (fill := style.lane_fill(lanes[number], text)):
                self.box(x, lane_top + 1, width, LANE_HEIGHT - 2, f'fill="{fill}"')
            self.text(text, middle, lane_top, anchor="middle", ink=style.MUTED if look.is_struck else style.INK)
        self._parts.append("</g>")

    def to_svg(self, title: str) -> str:
        width, height = round(self._right + 2 * _MARGIN), round(self._bottom + 2 * _MARGIN)
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                f'viewBox="0 0 {width} {height}" role="img" font-family="{style.CODE_FONT}" '
                'style="font-variant-ligatures:none;white-space:pre" direction="ltr">',
                f"<title>{escape(visible(title))}</title>",
                f'<rect width="{width}" height="{height}" fill="{style.PAPER}"/>',
                f'<g transform="translate({_MARGIN} {_MARGIN})">',
                *self._parts,
                "</g></svg>\n",
            ]
        )

    def _write(self, text: str, x: float, baseline: float, attributes: str) -> None:
        content = escape(visible(text))
        if is_right_to_left(text):
            # Direction marks keep a quotation's place in its sentence, and put a piece's ## or ▁ at its start.
            content = content.replace("”", "”\u200e") if "“" in text else f"\u200f{content}"
        self._parts.append(f'<text x="{x:.1f}" y="{baseline:.1f}" {attributes}>{content}</text>')

    def _cover(self, right: float, bottom: float) -> None:
        self._right, self._bottom = max(self._right, right), max(self._bottom, bottom)
