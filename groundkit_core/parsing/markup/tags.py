"""HTML's vocabulary, as far as text is concerned."""

from groundkit_core.parsing.superscripts import superscript


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


BLOCK_TAGS = _names("""address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form head h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav ol option p pre
    section summary table tbody td tfoot th thead tr ul""")
INLINE_TAGS = _names("""a abbr acronym b bdi bdo big br cite code del dfn em font i img ins kbd label mark nobr
    picture q s samp small source span strike strong sub sup time tt u var wbr""")
CONTENTLESS = _names("script style template title noscript iframe svg canvas audio video annotation rp")
"""What is inside these is not text that a reader sees."""
HTML_TAGS = BLOCK_TAGS | INLINE_TAGS | CONTENTLESS


def script_text(tag: str, text: str) -> str:
    """Keeps a raised number raised, since 10<sup>6</sup> is not 106."""
    return superscript(text) if tag == "sup" else text


def translation(**names: str) -> dict[str, str]:
    """A map to HTML's tags from another vocabulary, given for each tag the names that mean it."""
    return {name: tag for tag, synonyms in names.items() for name in synonyms.split()}
