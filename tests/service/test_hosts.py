"""Who may reach the service. Nothing here opens a socket."""

import pytest

from groundkit_core.errors import SettingsError
from groundkit_core.service.access import FULL_ACCESS, Access, Keyring
from groundkit_core.service.hosts import Hosts

SECRET = "0123456789abcdef"
OPEN, LOCKED = Keyring([]), Keyring([(SECRET, FULL_ACCESS)])


@pytest.mark.parametrize(
    ("address", "names"),
    [("0.0.0.0", []), ("::", []), ("192.0.2.1", []), ("localhost.example", []), ("127.0.0.1", ["search.example"])],
)
def test_anything_beyond_loopback_needs_a_token(address, names):
    with pytest.raises(SettingsError, match="needs a token"):
        Hosts(address, names, OPEN)
    assert Hosts(address, names, LOCKED).objection("192.0.2.1:8000", None) is None


@pytest.mark.parametrize("address", ["127.0.0.1", "::1", "LocalHost"])
def test_loopback_answers_only_to_its_own_names(address):
    hosts = Hosts(address, [], OPEN)
    for host in ("localhost:8000", "127.0.0.1", "[::1]:8000"):
        assert hosts.objection(host, f"http://{host}") is None
        assert "origins" in hosts.objection(host, "http://localhost:3000")
    for host in ("", "192.0.2.1", "localhost.example", "127.0.0.1.example", "a.example@localhost", "localhost/a", "["):
        assert "Host" in hosts.objection(host, None)


def test_a_proxy_s_name_has_to_be_allowed():
    hosts = Hosts("127.0.0.1", ["Search.example:443"], LOCKED)
    assert hosts.objection("search.example", "https://search.example") is None
    assert hosts.objection("other.example", None)
    for address, names in (("", []), ("127.0.0.1", ["https://search.example"])):
        with pytest.raises(SettingsError, match="a name or an address"):
            Hosts(address, names, LOCKED)


@pytest.mark.parametrize("secret", ["", "too-short", f"{SECRET}\n", f"{SECRET}é"])
def test_a_token_that_is_weak_or_cannot_be_sent_is_an_error(monkeypatch, secret):
    monkeypatch.setenv("GROUNDKIT_TOKEN", secret)
    with pytest.raises(SettingsError, match="at least 16"):
        Keyring.of([])


def test_one_secret_cannot_have_two_meanings():
    with pytest.raises(SettingsError, match="same secret"):
        Keyring([(SECRET, FULL_ACCESS), (SECRET, Access())])
