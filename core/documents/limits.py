"""What one file may cost. docs/reading.md states the same figures."""

MB = 2**20
MAX_FILE_MB = 500
MAX_PAGES = 20_000
MAX_UNPACKED_MB = 2048
MAX_MEMBERS = 20_000
MAX_NESTING = 3
MAX_MEMORY_MB = 4096
FILE_SECONDS = 120.0
SECONDS_PER_MB = 3.0
SECONDS_PER_PAGE = 0.1
SCAN_PAGE_SECONDS = 120.0

TOO_LARGE = f"The file is larger than {MAX_FILE_MB} MB."


def seconds_for(size: int) -> float:
    return FILE_SECONDS + SECONDS_PER_MB * size / MB
