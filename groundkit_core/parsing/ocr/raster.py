"""Any kind of image as the plain grey one that a person would see on paper."""

import math

import cv2
import numpy as np
from PIL import Image, ImageStat

from groundkit_core.parsing.ocr.detection import resized
from groundkit_core.parsing.ocr.ink import WHITE
from groundkit_core.parsing.ocr.network import Gray

MOST_WORKING_PIXELS = 40_000_000
"""A4 at 600 dpi or A1 at 225. A larger image is scaled down to this, which bounds memory."""


def grey(image: Image.Image) -> Gray:
    gray = _tones(image)
    scale = math.sqrt(MOST_WORKING_PIXELS / gray.size)
    return resized(gray, round(image.width * scale), round(image.height * scale)) if scale < 1 else gray


def _tones(image: Image.Image) -> Gray:
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow would clip these at 255, and scanners fill anything from 10 to 16 of the bits.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        return cv2.convertScaleAbs(values, alpha=WHITE / (float(values.max()) or 1))
    if image.mode == "LAB":
        return np.array(image.getchannel("L"))
    if not image.has_transparency_data:
        return np.array(image.convert("L"))
    tone, opacity = image.convert("RGBA").convert("LA").split()
    backdrop = Image.new("L", image.size, 0 if _is_light_lettering(tone, opacity) else WHITE)
    return np.array(Image.composite(tone, backdrop, opacity))


def _is_light_lettering(tone: Image.Image, opacity: Image.Image) -> bool:
    """Whether a mostly clear image was made to be shown on a dark background, and would vanish on white."""
    drawn = ImageStat.Stat(tone, opacity)
    return 0 < drawn.count[0] < tone.width * tone.height / 2 and drawn.mean[0] > 0.75 * WHITE
