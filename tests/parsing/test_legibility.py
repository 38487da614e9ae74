import pytest

from groundkit_core.parsing.legibility import spelling_score, text_score

SOUND = [
    "The harbour authority keeps a record of every vessel that enters the estuary during the whole season.",
    "Die Geschäftsführung beschließt jährlich über größere Ausgaben für neue Straßen, Brücken oder "
    "Häfen, nachdem eine Kommission alle Angebote geprüft hat.",
    "Zarząd portu prowadzi rejestr wszystkich statków, które wpływają podczas sezonu, oraz ogłasza "
    "wyniki każdej wiosny.",
    "L'été dernier, «l'équipe» a étudié à Besançon les marées, les fleuves côtiers ainsi que leurs crues très fortes.",
]


@pytest.mark.parametrize("text", [*SOUND, "港務局は統計を公表する。", "Управление порта", "SÃO PAULO, NÃO"])
def test_any_language_is_sound(text):
    assert text_score(text) == 1
    assert spelling_score(text) in (1, None)


@pytest.mark.parametrize(
    "text", ["\ufffd\ufffda\ufffd", "\ue001\ue002 \ue003", "(cid:3)(cid:9)", "Управление".encode().decode("latin-1")]
)
def test_garble_is_poor(text):
    assert text_score(text) < 0.5


def test_one_bad_character_does_little_harm():
    assert 0.9 < text_score(f"{SOUND[0]}\ufffd") < 1


def test_white_space_has_no_score():
    assert text_score(" \n") is None


@pytest.mark.parametrize("shift", [-29, 1, 3])
def test_a_shifted_encoding_is_not_spelt_like_words(shift):
    assert spelling_score("".join(c if c == " " else chr(ord(c) + shift) for c in SOUND[0].lower() * 3)) < 0.6
