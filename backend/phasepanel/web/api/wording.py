"""Services word a fix as a command or an option. The dashboard has a button or a field for it."""

import re

_PHRASES = {
    r" `phasepanel [^`]*` (shows them|prints an example)\.": "",
    r"\n.*(`phasepanel study update FILE`|--allow-exclusions)\.": "",
    r"Change it with `phasepanel study update`, or choose another slug": "Choose another name",
    r"with `phasepanel import`": "under Recordings",
    r"run `phasepanel prepare`": "prepare the items",
    r"with `phasepanel prepare`": "with Prepare, under Recordings",
    r" \(--recipe frozen\)": "",
}


def without_commands(message: str) -> str:
    for phrase, words in _PHRASES.items():
        message = re.sub(phrase, words, message)
    return message
