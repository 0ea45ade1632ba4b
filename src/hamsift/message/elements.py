"""What the HTML scanner needs to know of each tag and attribute, as bits."""

from hamsift.message import visibility

BLOCK = 1  # It separates words, and ends an open paragraph.
VOID = 2  # It has no content and no end tag.
RAW = 4  # It holds no tags,
UNSEEN = 8  # and what it holds is not shown.
SIBLING = 16  # It ends an open element of the same name.
TABLE_PART = 32
SCOPE = 64  # Tags inside it, other than table parts, end nothing outside it.
STYLED = 128  # The tag or attribute bears on what can be seen.
LINK = 256
TABLE = 512
PARAGRAPH = 1024

_NAMES = {
    BLOCK: """address article aside blockquote body br button caption center dd details dir div dl
        dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main
        marquee menu nav ol option p pre section select summary table tbody td textarea tfoot th
        thead tr ul xmp""",
    VOID: "area base basefont bgsound br col embed frame head hr img input link meta source wbr",
    RAW: "script style title textarea xmp",
    UNSEEN: "script style title",
    SIBLING: "a button dd dt li option tbody td tfoot th thead tr",
    TABLE_PART: "caption tbody td tfoot th thead tr",
    SCOPE: "table td th",
    TABLE: "table",
    PARAGRAPH: "p",
    STYLED: " ".join(visibility.DEFAULTS),
}

TAGS: dict[str, int] = {}
for _bit, _names in _NAMES.items():
    for _name in _names.split():
        TAGS[_name] = TAGS.get(_name, 0) | _bit

ATTRIBUTES = dict.fromkeys(visibility.ATTRIBUTES, STYLED) | {"href": LINK, "src": LINK}
