"""`python -m stages.run pipeline.yaml`, the same as `fairask run pipeline.yaml`."""

import sys

from stages.commands.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
