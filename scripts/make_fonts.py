"""Cuts the screen's text fonts out of Inter (needs fonttools).

    make_fonts.py FOLDER

FOLDER holds Inter-Regular.otf and Inter-SemiBold.otf. Inter does not say where a tilde or a hat
sits on a Greek letter, so this adds that: without it β̃ would read as β.
"""

import sys
from pathlib import Path

from fontTools import subset
from fontTools.otlLib import builder
from fontTools.pens.boundsPen import BoundsPen
from fontTools.ttLib import TTFont

CHARACTERS = (
    "20-7E,A0-FF,131,300-304,391-3C9,1D62,1FB1,2013,2014,2016,2018-201D,2026,2032,2070-209C,2113,2190-2193,"
    "2212,221A,221E,2248,2264,2265,25FB"
)


def place_accents(font: TTFont) -> None:
    names, glyphs = font.getBestCmap(), font.getGlyphSet()

    def anchor(character: str, on_top: bool) -> object:
        pen = BoundsPen(glyphs)
        glyphs[names[ord(character)]].draw(pen)
        left, bottom, right, top = pen.bounds
        gap = font["head"].unitsPerEm // 12
        return builder.buildAnchor(round((left + right) / 2), round(top + gap if on_top else bottom))

    marks = {names[ord(mark)]: (0, anchor(mark, on_top=False)) for mark in "\u0302\u0303"}
    bases = {names[ord(base)]: {0: anchor(base, on_top=True)} for base in "βεμvx"}
    table = font["GPOS"].table
    subtable = builder.buildMarkBasePosSubtable(marks, bases, font.getReverseGlyphMap())
    table.LookupList.Lookup.append(builder.buildLookup([subtable]))
    for record in table.FeatureList.FeatureRecord:
        if record.FeatureTag == "mark":
            record.Feature.LookupListIndex.append(len(table.LookupList.Lookup) - 1)


if len(sys.argv) != 2:
    raise SystemExit(__doc__)
for name in ("Inter-Regular.otf", "Inter-SemiBold.otf"):
    inter = TTFont(Path(sys.argv[1]) / name)
    cutter = subset.Subsetter(subset.Options(layout_features=["kern", "mark"], hinting=False, desubroutinize=True))
    cutter.populate(unicodes=subset.parse_unicodes(CHARACTERS))
    cutter.subset(inter)
    place_accents(inter)
    inter.save(Path(__file__).resolve().parents[1] / "assets" / "fonts" / name)
