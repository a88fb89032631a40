"""A script that installs one conda-forge package: conda_install.py PACKAGE PREFIX."""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def install_package(package: str, prefix: Path) -> None:
    downloads = prefix.parent / "downloads"
    records = await solve(
        ["conda-forge"],
        [package],
        gateway=Gateway(cache_dir=downloads / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(
        records,
        target_prefix=prefix,
        cache_dir=downloads / "packages",
        show_progress=sys.stderr.isatty(),
    )


if __name__ == "__main__":
    try:
        asyncio.run(install_package(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:  # noqa: BLE001 - rattler's errors share no base class.
        sys.exit(f"Could not install {sys.argv[1]}: {str(error).strip()}")
