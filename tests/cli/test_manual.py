import re
import subprocess
import sys

from rig.deployment import CHECKOUT

# In a process of its own, since loading the commands loads the whole server.
LIST_COMMANDS = """
from app.cli.main import main
for name in main.list_commands(None):
    for subcommand in getattr(main.get_command(None, name), "commands", [""]):
        print(f"{name} {subcommand}".strip())
"""


def test_the_manual_has_every_command_and_no_other():
    manual = (CHECKOUT / "docs" / "cli.md").read_text(encoding="utf-8")

    listed = subprocess.check_output([sys.executable, "-c", LIST_COMMANDS], cwd=CHECKOUT, text=True)

    assert set(re.findall(r"`relay ([a-z-]+(?: [a-z-]+)?)[ `]", manual)) == set(listed.splitlines())
