import sys

from chalklab.cli import main

sys.exit(main())
