"""Zips a laid-out wheel, and adds its RECORD: zip_wheel.py FOLDER FILE.whl"""

import base64
import hashlib
import stat
import sys
import zipfile
from pathlib import Path


def add(wheel: zipfile.ZipFile, name: str, content: bytes) -> str:
    """Returns the file's line in RECORD."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFREG | (0o755 if ".data/scripts/" in name else 0o644)) << 16
    wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def pack(folder: Path, out: Path) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    record = f"{next(folder.glob('*.dist-info')).name}/RECORD"
    with zipfile.ZipFile(out, "w") as wheel:
        lines = [add(wheel, file.relative_to(folder).as_posix(), file.read_bytes()) for file in files]
        add(wheel, record, "".join([*lines, f"{record},,\n"]).encode())


if __name__ == "__main__":
    pack(Path(sys.argv[1]), Path(sys.argv[2]))
