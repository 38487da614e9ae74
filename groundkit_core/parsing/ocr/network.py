"""RapidOCR's ONNX models, each loaded when first needed: on one thread, silent, and with telemetry off."""

import functools
import os
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from groundkit_core.errors import SetupError

Gray = cv2.typing.MatLike
"""An image with one byte a pixel."""
Floats = NDArray[np.float32]

_FATAL_ONLY = 4


class Network:
    """A model that takes grey images, and the alphabet that it was trained on, if it reads."""

    def __init__(self, file: Path) -> None:
        # ONNX Runtime starts its uploader as it is imported, before its own switch can be reached.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        cv2.setNumThreads(1)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = settings.inter_op_num_threads = 1
        settings.log_severity_level = _FATAL_ONLY
        settings.enable_mem_pattern = False  # No two inputs have the same size, so a plan is never used again.
        settings.enable_cpu_mem_arena = False  # It would keep the memory of the largest page for good.
        try:
            self._session = onnxruntime.InferenceSession(str(file), settings, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise SetupError(
                f"The OCR model {file} cannot be loaded ({error}). Reinstall rapidocr and onnxruntime, or turn ocr off."
            ) from error
        self.alphabet: list[str] = self._session.get_modelmeta().custom_metadata_map.get("character", "").splitlines()

    def __call__(self, *images: Gray) -> Floats:
        """One output for each image. The images have one size."""
        centred = np.stack(images).astype(np.float32)[:, None] / 127.5 - 1
        output: Floats = self._session.run(None, {"x": centred.repeat(3, axis=1)})[0]
        return output


load = functools.cache(Network)


def unload_models() -> None:
    """Give back their memory, about 35 MB. Loading them again takes a tenth of a second."""
    load.cache_clear()
