"""Reading a PDF. The library is slow to load, so this module is imported only when there is one."""

from contextlib import closing
from itertools import islice
from pathlib import Path

import pypdfium2


def read_pdf(pdf: Path | bytes, pages: int) -> tuple[dict[str, str], str]:
    """Its metadata and the text of its first pages. Raises ValueError for what is no readable PDF."""
    try:
        with closing(pypdfium2.PdfDocument(pdf)) as document:
            texts = [page.get_textpage().get_text_bounded() for page in islice(document, pages)]
            return document.get_metadata_dict(skip_empty=True), "\n".join(texts)
    except pypdfium2.PdfiumError as error:
        raise ValueError("it is no PDF, is damaged, or needs a password") from error
