"""Our OCR as an engine of Docling's pipeline."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from docling.datamodel.accelerator_options import AcceleratorOptions
from docling.datamodel.base_models import Page
from docling.datamodel.document import ConversionResult
from docling.datamodel.pipeline_options import OcrOptions
from docling.models.base_ocr_model import BaseOcrModel
from docling.models.factories import get_ocr_factory
from docling_core.types.doc.base import BoundingBox
from docling_core.types.doc.page import BoundingRectangle, TextCell

from groundkit_core.parsing.ocr.reader import read_image
from groundkit_core.parsing.ocr.recognition import Recognizer
from groundkit_core.parsing.options import ParseOptions


class EngineOptions(OcrOptions):
    kind: ClassVar[str] = "groundkit"
    canonicalize_lang: ClassVar[bool] = False


class Engine(BaseOcrModel):
    """Reads the regions that Docling picks. Each cell carries its region's score, which Docling then averages."""

    def __init__(
        self,
        *,
        enabled: bool,
        artifacts_path: Path | None,
        options: OcrOptions,
        accelerator_options: AcceleratorOptions,
    ) -> None:
        super().__init__(
            enabled=enabled, artifacts_path=artifacts_path, options=options, accelerator_options=accelerator_options
        )
        if enabled:
            Recognizer(options.lang[0])  # Later, Docling would take a SetupError for the failure of one page.

    @classmethod
    def get_options_type(cls) -> type[OcrOptions]:
        return EngineOptions

    def __call__(self, conv_res: ConversionResult, page_batch: Iterable[Page]) -> Iterable[Page]:
        for page in page_batch:
            if self.enabled and page._backend is not None and page._backend.is_valid():
                regions = [region for region in self.get_ocr_rects(page) if min(region.width, region.height) >= 1]
                cells = [cell for region in regions for cell in self._cells(page, region)]
                self.post_process_cells(cells, page, conv_res)
            yield page

    def _cells(self, page: Page, region: BoundingBox) -> Iterator[TextCell]:
        image = page.get_image(scale=self.options.scale, cropbox=region)
        if image is None:
            return
        options = ParseOptions(ocr_language=self.options.lang[0])
        sheet, score = read_image(image, page.page_no, region.width, region.height, options)
        for index, span in enumerate(sheet.spans):
            left, top, right, bottom = sheet.shown((span.left, span.top, span.right, span.bottom))
            box = BoundingBox(l=region.l + left, t=region.t + top, r=region.l + right, b=region.t + bottom)
            rect = BoundingRectangle.from_bounding_box(box)
            yield TextCell(index=index, text=span.text, orig=span.text, rect=rect, confidence=score or 0, from_ocr=True)


def engine_options(language: str) -> OcrOptions:
    """The options that select this engine, which is registered with Docling on first use."""
    factory = get_ocr_factory(allow_external_plugins=False)
    if EngineOptions not in factory.classes:
        factory.register(Engine, "groundkit", __name__)
    return EngineOptions(lang=[language], replace_broken_text_layer=True)
