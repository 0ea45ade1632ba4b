"""What each character outside ASCII is to a reader: unseen, a disguise, or just itself."""

import unicodedata

# Pairs of a letter and the Latin one that it passes for.
_CYRILLIC = "аaсcеeоoрpхxуyАAВBСCЕEНHКKМMОOРPТTХX"
_RARE_CYRILLIC = "іiјjѕsԁdһhӏlԛqԝwѵvүyкkғfІIЈJЅSУYҮYԚQԜWӀI"
_GREEK = "αaοoνvιiκkρpυuχxϲcϳjΑAΒBΕEΖZΗHΙIΚKΜMΝNΟOΡPΤTΥYΧX"
_ARMENIAN = "օoոnսuհhցgզqՏSՕOՍU"
_CHEROKEE = "ᎪAᏴBᏟCᎠDᎬEᏀGᎻHᎫJᏦKᏞLᎷMᏢPᏒRᏚSᎢTᏙVᎳWᏃZ"
_LISU = "ꓮAꓐBꓚCꓓDꓰEꓝFꓖGꓧHꓲIꓙJꓗKꓡLꓟMꓠNꓳOꓑPꓣRꓢSꓔTꓴUꓦVꓪWꓫXꓬYꓜZ"
_PHONETIC = "ɑaɡgɩi"
_PAIRS = _CYRILLIC + _RARE_CYRILLIC + _GREEK + _ARMENIAN + _CHEROKEE + _LISU + _PHONETIC

LATIN_TWINS = dict(zip(_PAIRS[::2], _PAIRS[1::2], strict=True))
CYRILLIC_TWINS = dict(zip(_CYRILLIC[1::2], _CYRILLIC[::2], strict=True))

# Latin letters in fancy dress that NFKC leaves alone. Each name ends in the letter.
_FANCY = (
    "LATIN LETTER SMALL CAPITAL",
    "NEGATIVE CIRCLED LATIN CAPITAL LETTER",
    "NEGATIVE SQUARED LATIN CAPITAL LETTER",
)
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0\x85"
_UNSEEN = ("VARIATION SELECTOR", "COMBINING GRAPHEME JOINER", "KHMER VOWEL INHERENT")
# A few ligatures stand for whole phrases, and would multiply a text's size.
_LONGEST_FORM = 4


def plain_form(character: str) -> str:
    """Return the character as NFKC has it, or undisguised, or "" if it shows nothing."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character in _BLANKS:
        return " "
    if category in ("Cc", "Cf") or any(unseen in name for unseen in _UNSEEN):
        return ""
    if category == "Cs":
        return "\ufffd"
    dress, _, letter = name.rpartition(" ")
    if dress in _FANCY and len(letter) == 1:
        return letter.lower() if "SMALL" in dress else letter
    form = unicodedata.normalize("NFKC", character)
    return form if len(form) <= _LONGEST_FORM and character not in LATIN_TWINS else character


def role(character: str) -> str:
    """Tell what part a character in its plain form plays in a word."""
    name = unicodedata.name(character, "")
    if character in LATIN_TWINS:
        return "twin"
    if unicodedata.category(character)[0] == "M" or name.startswith("HANGUL J"):
        return "mark"
    if character.isalpha() and name.startswith(("LATIN", "CYRILLIC")):
        return name.split()[0].lower()
    # Scripts without case do not mix with these alphabets, so they end a word.
    return "foreign" if character.lower() != character.upper() else "other"
