"""Python imports this as it starts, so the processes that a test starts use kukri too."""

import scaffolding

scaffolding.install()
