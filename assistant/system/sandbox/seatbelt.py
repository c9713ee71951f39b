"""macOS: a Seatbelt profile for `sandbox-exec`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from assistant.system.sandbox import git
from assistant.system.sandbox.process import Launch
from assistant.system.sandbox.rules import Rules
from assistant.system.undo.recording import Recording

_BASE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))"""
_NETWORK = """(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))"""
_RULES = {
    "hidden": "(deny file-read* file-write* {path})",
    "read": "(allow file-read* file-map-executable {path})\n(deny file-write* {path})",
    "write": "(allow file-read* file-map-executable file-write* {path})",
}
_GIT = r"""(deny file-write* (regex #"/\.git(/({names})(/.*)?)?$"))
(deny file-write* (require-all (regex #"/HEAD$") (require-not (regex #"/\.git/"))))"""
_DOTFILES = """(deny file-write* (prefix (string-append (param "HOME") "/.")))"""


class Seatbelt:
    name = "Seatbelt"
    announces = False

    @contextmanager
    def launch(self, rules: Rules, recording: Recording | None) -> Iterator[Launch]:
        """The last rule that matches decides. Paths go in as parameters, so that no name can end a string."""
        lines, parameters = [_BASE], []
        for number, (path, access) in enumerate((rules.paths | dict.fromkeys(rules.secrets, "hidden")).items()):
            lines.append(_RULES[access].format(path=f'(subpath (param "P{number}"))'))
            parameters.append(f"-DP{number}={path}")
        lines.append(_GIT.format(names="|".join(map(re.escape, git.GUARDED))))
        # Renaming a folder would carry what is hidden in it out from under its rule.
        for number, path in enumerate({parent for each in rules.hidden for parent in each.parents}):
            lines.append(f'(deny file-write-unlink (literal (param "H{number}")))')
            parameters.append(f"-DH{number}={path}")
        if rules.home:
            lines.append(_DOTFILES)
            parameters.append(f"-DHOME={rules.home}")
        if rules.network:
            lines.append(_NETWORK)
        yield Launch(["/usr/bin/sandbox-exec", "-p", "\n".join(lines), *parameters, "--"])
