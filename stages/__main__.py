"""`python -m stages COMMAND`, the same program as `fairask COMMAND`."""

import sys

from stages.commands.cli import main

if __name__ == "__main__":
    sys.exit(main())
