"""Which of RapidOCR's models reads which language, and where its file is."""

import hashlib
import shlex
from pathlib import Path

import rapidocr

from groundkit_core.errors import SetupError

BUNDLED = Path(rapidocr.__file__).parent / "models"
DETECTION_MODEL = BUNDLED / "PP-OCRv6_det_small.onnx"
DIRECTION_MODEL = BUNDLED / "ch_ppocr_mobile_v2.0_cls_mobile.onnx"
MULTILINGUAL_MODEL = BUNDLED / "PP-OCRv6_rec_small.onnx"

# RapidOCR also lists Vietnamese for the multilingual model, whose alphabet lacks most of that language's vowels.
_MULTILINGUAL = (
    "af az bs ca cs cy da de en es et eu fi fr ga gl hr hu id is it ja ku "
    "la lb lt lv mi ms mt nl no oc pl pt qu rm ro sk sl sq sv sw tl tr uz zh"
)
_OTHER_MODELS = {
    "arabic": "ar fa ur",
    "cyrillic": "bg kk ky mk mn sr tg",
    "devanagari": "hi mr ne sa",
    "el": "el",
    "eslav": "be ru uk",
    "korean": "ko",
    "ta": "ta",
    "te": "te",
    "th": "th",
}
LANGUAGES: dict[str, str | None] = dict.fromkeys(_MULTILINGUAL.split()) | {
    code: model for model, codes in _OTHER_MODELS.items() for code in codes.split()
}
"""ISO 639-1 codes, each with RapidOCR's name for its model, or None for the model that comes installed."""


def recognition_model(language: str) -> Path:
    """The model file for a code such as `de` or `pt-BR`. Nothing is downloaded: a `SetupError` says how to."""
    code = language.lower().replace("_", "-").partition("-")[0]
    if code not in LANGUAGES:
        raise SetupError(
            f"OCR has no language {language!r}. Set ocr_language to one of: {', '.join(sorted(LANGUAGES))}"
        )
    name = LANGUAGES[code]
    if name is None:
        return MULTILINGUAL_MODEL
    url, checksum = _published(name)
    file = Path.home() / ".cache" / "groundkit" / "ocr" / url.rpartition("/")[2]
    if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != checksum:
        raise SetupError(
            f"The OCR model for {language!r} is {'damaged' if file.exists() else 'not installed'}. "
            f"Download it with: curl -fL --create-dirs -o {shlex.quote(str(file))} {url}"
        )
    return file


def _published(name: str) -> tuple[str, str]:
    """A model's address and SHA-256 from RapidOCR's catalogue, which is slow to load."""
    from rapidocr.inference_engine.base import FileInfo, InferSession
    from rapidocr.utils.typings import EngineType, ModelType, OCRVersion, TaskType

    wanted = FileInfo(EngineType.ONNXRUNTIME, OCRVersion.PPOCRV5, TaskType.REC, name, ModelType.MOBILE)
    entry = InferSession.get_model_url(wanted)
    return entry["model_dir"], entry["SHA256"]
