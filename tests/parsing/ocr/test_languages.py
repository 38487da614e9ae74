import hashlib

import pytest

from groundkit_core.errors import SetupError
from groundkit_core.parsing.ocr import languages
from groundkit_core.parsing.ocr.languages import LANGUAGES, MULTILINGUAL_MODEL, recognition_model
from tests.parsing.ocr.scanning import read, scan, texts


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = tmp_path / ".cache/groundkit/ocr"
    folder.mkdir(parents=True)
    return folder


def install(monkeypatch, folder, content):
    """Make `content` the published model of every language that needs one."""
    (folder / "model.onnx").write_bytes(content)
    monkeypatch.setattr(languages, "_published", lambda name: ("hub/model.onnx", hashlib.sha256(content).hexdigest()))


@pytest.mark.parametrize("language", ["en", "DE", "pt-BR", "zh_TW", "ja"])
def test_latin_chinese_and_japanese_need_no_download(language):
    assert recognition_model(language) == MULTILINGUAL_MODEL
    assert MULTILINGUAL_MODEL.is_file()


@pytest.mark.model
def test_accents_are_read():
    assert texts(read(scan(("Die Größe der Häfen", "Un été à Besançon")), ocr_language="de")[0]) == (
        "Die Größe der Häfen",
        "Un été à Besançon",
    )


def test_an_unknown_language_names_the_known_ones():
    with pytest.raises(SetupError, match=r"no language 'klingon'.*ocr_language.* de, el, en,"):
        read(scan(), ocr_language="klingon")


def test_each_missing_model_comes_with_the_command_that_fetches_it(models):
    for language, name in LANGUAGES.items():
        if name:
            with pytest.raises(SetupError, match=rf"not installed.*curl .*{models}/{name}_.* https://\S+/{name}_"):
                recognition_model(language)


def test_a_broken_download_is_refused(models):
    (models / "eslav_PP-OCRv5_rec_mobile.onnx").write_bytes(b"<html>Sign in</html>")
    with pytest.raises(SetupError, match=r"damaged.*curl"):
        recognition_model("ru")


@pytest.mark.model
def test_a_downloaded_model_is_used(models, monkeypatch):
    install(monkeypatch, models, MULTILINGUAL_MODEL.read_bytes())
    assert recognition_model("th") == models / "model.onnx"
    assert texts(read(scan(("Harbour",)), ocr_language="th")[0]) == ("Harbour",)


def test_a_model_that_cannot_be_loaded_stops_the_run(models, monkeypatch):
    install(monkeypatch, models, b"no model")
    with pytest.raises(SetupError, match=r"cannot be loaded.*Reinstall"):
        read(scan(), ocr_language="ko")
