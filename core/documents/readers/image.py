"""A picture of text, or a TIFF with a picture of each page."""

import io

from PIL import Image, ImageOps

from core.documents import formats, limits
from core.documents.document import Document
from core.documents.readers import File
from core.documents.readers.pdf import ocr
from core.documents.readers.pdf.layout import outline_of
from core.documents.readers.pdf.page import Page
from core.errors import Unreadable

_PAGE_HEIGHT = 842


def read(file: File) -> Document:
    if formats.media_type_of(file.data) in formats.HEIF:
        from pi_heif import register_heif_opener

        register_heif_opener()
    try:
        image = Image.open(io.BytesIO(file.data))
    except Image.DecompressionBombError:
        raise Unreadable("The image has more than 178 million pixels.") from None
    except OSError:
        raise Unreadable("The image is damaged.") from None
    count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    if count > limits.MAX_PAGES:
        raise Unreadable(f"The image has more than {limits.MAX_PAGES:,} pages.")

    def picture_of(number: int) -> Image.Image:
        image.seek(number - 1)
        picture = ImageOps.exif_transpose(image).convert("RGBA")
        picture.thumbnail((ocr.LONGEST_SIDE, ocr.LONGEST_SIDE))
        paper = Image.new("RGBA", picture.size, "white")
        return Image.alpha_composite(paper, picture).convert("RGB")

    pages = [Page(number, 0, _PAGE_HEIGHT, [], is_scan=True) for number in range(1, count + 1)]
    notices = ocr.read_scans(pages, picture_of, file)
    outline = outline_of(pages)
    return Document(title=outline.first_heading(), blocks=outline.blocks, notices=notices)
