import pytest

from groundkit_core.gates.admission import admit
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes

PROSE = [
    "Le conseil a approuvé les comptes de la société pour cet exercice, et il propose un dividende stable à chacun.",
    "Der Vorstand hat die Zahlen für das laufende Jahr geprüft und schlägt eine Dividende wie im Vorjahr vor.",
    "La junta aprobó las cuentas de la compañía y propone un dividendo igual al del ejercicio anterior.",
    "Zarząd zatwierdził sprawozdanie i proponuje dywidendę w takiej samej kwocie jak w poprzednim roku.",
]
SOUND = [
    "The bond is 1.5 Å long, the surface 900 Å², and the cell 40 Å–60 Å across. Its volume is 80 Å³.",
    "“ATÉ AMANHÃ”, disse a “IRMÃ”. Han skrev ”GÅ PÅ” och ”STÅ PÅ” på skylten. Ärzte und Ämter, A–Ä–Z.",
    "The board met in the morning and went through the accounts. " * 40 + "JosÃ© and RenÃ©e sent apologies.",
]


def outcome(text):
    return admit(parse_bytes(text.encode(), "text", ParseOptions()), 0.5).verdict.outcome


@pytest.mark.parametrize("text", PROSE)
@pytest.mark.parametrize("code_page", ["cp1252", "latin-1"])
def test_misread_accents_are_held(text, code_page):
    assert outcome(text.encode().decode(code_page, errors="replace")) == "held"


@pytest.mark.parametrize("text", PROSE + SOUND)
def test_sound_text_and_a_few_misread_names_pass(text):
    assert outcome(text) == "passed"
