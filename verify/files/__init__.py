"""Reading and writing users' files. Every error names the file, and no content is ever run."""

from verify.files.records import read_array, read_json, read_record
from verify.files.text import at_file, read_text, suffix
from verify.files.writing import write_file

__all__ = ["at_file", "read_array", "read_json", "read_record", "read_text", "suffix", "write_file"]
