"""`python -m hamsift` is the `hamsift` command."""

import sys

from hamsift.cli import main

sys.exit(main())
