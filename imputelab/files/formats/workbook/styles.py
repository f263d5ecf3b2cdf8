"""Highlighted copies of a workbook's cell styles."""

from imputelab.files.formats.workbook.markup import attribute, element, prefixed, with_attributes

HIGHLIGHT = "FFE699"

_PLAIN = (
    b'<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
    b'<fonts><font/></fonts><fills><fill><patternFill patternType="none"/></fill>'
    b'<fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>'
    b"<cellXfs><xf/></cellXfs></styleSheet>"
)
_FILL = (
    f'<fill><patternFill patternType="solid"><fgColor rgb="FF{HIGHLIGHT}"/>'
    '<bgColor indexed="64"/></patternFill></fill>'
).encode()


class Styles:
    def __init__(self, xml: bytes | None) -> None:
        self.source = xml if xml and self._items(xml, b"cellXfs", b"xf") else _PLAIN
        self.formats = self._items(self.source, b"cellXfs", b"xf")
        self.fills = self._items(self.source, b"fills", b"fill")
        self.copies: dict[tuple[bytes, bytes], bytes] = {}

    def highlighted(self, own: bytes, model: bytes) -> bytes:
        """The style `own`, with the highlight and with the number format of the style `model`."""
        if (own, model) not in self.copies:
            self.copies[own, model] = b"%d" % len(self.formats)
            copy = with_attributes(
                self.formats[int(own or 0)],
                numFmtId=attribute(self.formats[int(model or 0)], b"numFmtId") or b"0",
                fillId=b"%d" % len(self.fills),
                applyFill=b"1",
                applyNumberFormat=b"1",
            )
            self.formats.append(copy)
        return self.copies[own, model]

    def xml(self) -> bytes:
        xml = self.source
        for name in (b"fills", b"cellXfs") if self.copies else ():
            if found := element(name).search(xml):
                items = (
                    [*self.fills, prefixed(_FILL, found[1])] if name == b"fills" else self.formats
                )
                tag = found[1] + name
                whole = b'<%b count="%d">%b</%b>' % (tag, len(items), b"".join(items), tag)
                xml = xml[: found.start()] + whole + xml[found.end() :]
        return xml

    @staticmethod
    def _items(xml: bytes, group: bytes, item: bytes) -> list[bytes]:
        found = element(group).search(xml)
        return [each[0] for each in element(item).finditer(found[3] or b"")] if found else []
