"""The `sourcebook` command. The wheel installs this file as `sourcebook/__main__.py`.

A wheel keeps the whole tree inside `sourcebook/`, so that it claims no top-level name as common
as `core` or `pages`. Only Sourcebook's own processes put that folder on their path.
"""

import os
import sys
from pathlib import Path


def main() -> None:
    tree = Path(__file__).resolve().parent
    # An editable install has no tree here: the checkout is on the path already.
    if (tree / "core").is_dir():
        sys.path.insert(0, str(tree))
        inherited = os.environ.get("PYTHONPATH")
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(tree), inherited]))

    from core import cli

    cli.main()


if __name__ == "__main__":
    main()
