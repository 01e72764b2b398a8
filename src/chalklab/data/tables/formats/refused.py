"""Formats that are known but not read, so that the error can name them."""

import io
import re
import zipfile

from chalklab.data.tables.formats.compression import ZIP
from chalklab.errors import ChalklabError

JSON_DOCUMENT = "a JSON document (not JSON Lines)"
BY_START = {
    rb"\$FL[23]@": "an SPSS file",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file",
    rb"RD[AX][23]\n|X\n\0\0\0": "an R data file",
    rb"MATLAB \d": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80(?:[\x04\x05]\x95|[\x02\x03][c}\]])": "a Python pickle",
    rb"SQLite format 3": "an SQLite database",
    rb"(?s).{8}DUCK\x40": "a DuckDB database",
    rb"(?s).{4}Standard (?:Jet|ACE) DB": "an Access database",
    rb"FEA1\0|\xff{4}": "an Arrow stream, or Feather of version 1",
    rb"ORC[\0-\x08\n-\x1f].{0,40}\0": "an ORC file",
    rb"Obj\x01": "an Avro file",
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "an RTF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table)\b": "an HTML page",
    rb"(?:\xef\xbb\xbf)?\s*<\?xml": "an XML document",
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*[{\[]|\{\s*\n\s*")': JSON_DOCUMENT,
    rb"version https://git-lfs": "a Git LFS pointer",
}
_BY_MEMBER = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint file",
    "Index/Document.iwa": "an Apple Numbers file",
}


def refuse_other_formats(content: bytes) -> None:
    for start, name in BY_START.items():
        if re.match(start, content):
            raise refusal(name)
    if content.startswith(ZIP):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.namelist()
            for member, name in _BY_MEMBER.items():
                if member in members:
                    raise refusal(name)
            if "mimetype" in members and b"spreadsheet" not in archive.open("mimetype").read(99):
                raise refusal("an OpenDocument file other than a spreadsheet")


def refusal(name: str) -> ChalklabError:
    return ChalklabError(f"This is {name}, which is not read. Save the table as CSV or Parquet.")
